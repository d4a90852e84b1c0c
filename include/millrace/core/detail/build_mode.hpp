// Header-only, or compiled once. Public headers declare the functions that do the work, and each
// folder's .ipp defines them: inline in every file, or else in the one file that asks for them.
//
// A compiler instantiates every template that an inline function names, whether or not anything
// calls it. So kernels and other heavy workings are `template <class... OnUse>`, with a pack that
// is always empty, and so is a function that leads to them if it is marked MILLRACE_ON_USE.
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
