# For projects that take Millrace through add_subdirectory or FetchContent. Its own build is Meson's.
cmake_minimum_required(VERSION 3.16...3.28)
project(millrace LANGUAGES CXX)

find_package(Threads REQUIRED)
include(packaging/millrace-targets.cmake)
millrace_add_targets("${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src" problem GLOBAL)
if(problem)
  message(FATAL_ERROR "${problem}")
endif()
