// The parts of xtensor that tests use and the library does not.
#ifndef MILLRACE_TESTS_SUPPORT_XTENSOR_HPP
#define MILLRACE_TESTS_SUPPORT_XTENSOR_HPP

#if __has_include(<xtensor/views/xview.hpp>)
#include <xtensor/containers/xarray.hpp>
#include <xtensor/misc/xmanipulation.hpp>
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xarray.hpp>
#include <xtensor/xmanipulation.hpp>
#include <xtensor/xview.hpp>
#endif

#endif  // MILLRACE_TESTS_SUPPORT_XTENSOR_HPP
