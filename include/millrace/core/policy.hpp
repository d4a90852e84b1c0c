// Tags that several components share.
#ifndef MILLRACE_CORE_POLICY_HPP
#define MILLRACE_CORE_POLICY_HPP

namespace millrace::inline v1 {

/// Leaves a choice to the component: the Stores of a copier, the Kernel of a convolution.
struct automatic {};

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_POLICY_HPP
