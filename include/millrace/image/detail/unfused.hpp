// Keeps floating-point results the same on every target.
#ifndef MILLRACE_IMAGE_DETAIL_UNFUSED_HPP
#define MILLRACE_IMAGE_DETAIL_UNFUSED_HPP

namespace millrace::inline v1::detail {

/// Returns `product` rounded. Compilers otherwise fuse it with a following sum where the CPU can.
template <class Float>
Float unfused(Float product) noexcept {
#if defined(__aarch64__)
  asm("" : "+w"(product));
#else
  asm("" : "+x"(product));
#endif
  return product;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_UNFUSED_HPP
