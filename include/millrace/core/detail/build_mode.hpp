// Header-only, or compiled once. Public headers declare the functions that do the work, and each
// folder's .ipp defines them: inline in every file, or else in the one file that asks for them.
//
// A compiler instantiates every template that an inline function names, whether or not anything
// calls it. So heavy workings that many files never call are `template <class... OnUse>`, with a
// pack that is always empty, as is each function that leads to them (MILLRACE_ON_USE, if it is
// declared apart). That saves no code generation, which happens only for what is reached.
#ifndef MILLRACE_CORE_DETAIL_BUILD_MODE_HPP
#define MILLRACE_CORE_DETAIL_BUILD_MODE_HPP

#if defined(MILLRACE_SEPARATE_COMPILATION) || defined(MILLRACE_IMPLEMENTATION)
#define MILLRACE_COMPILED_ONCE
#define MILLRACE_INLINE
#define MILLRACE_ON_USE
#else
#define MILLRACE_INLINE inline
#define MILLRACE_ON_USE template <class... OnUse>
#endif

#if defined(MILLRACE_IMPLEMENTATION) || !defined(MILLRACE_SEPARATE_COMPILATION)
#define MILLRACE_DEFINITIONS
#endif

#endif  // MILLRACE_CORE_DETAIL_BUILD_MODE_HPP
