# millrace_add_targets(HEADERS SOURCES PROBLEM [GLOBAL]) defines millrace::millrace and
# millrace::compiled, or else sets the variable PROBLEM to the reason. The dependencies are found by
# their headers, since their own CMake packages would link their libraries.
function(millrace_add_targets headers sources problem)
  find_path(MILLRACE_XTENSOR_INCLUDE_DIR NAMES xtensor/containers/xtensor.hpp xtensor/xtensor.hpp)
  find_path(MILLRACE_XTL_INCLUDE_DIR xtl/xtl_config.hpp)
  find_path(MILLRACE_HIGHWAY_INCLUDE_DIR hwy/highway.h)
  find_path(MILLRACE_STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
  find_path(MILLRACE_XXHASH_INCLUDE_DIR xxhash.h)
  find_path(MILLRACE_PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
  find_path(MILLRACE_JPEG_INCLUDE_DIR jpeglib.h)
  find_path(MILLRACE_JSON_INCLUDE_DIR nlohmann/json.hpp)

  set(${problem} "" PARENT_SCOPE)
  foreach(package xtensor xtl Highway stb xxHash)
    string(TOUPPER "MILLRACE_${package}_INCLUDE_DIR" folder)
    if(NOT ${folder})
      set(${problem} "Millrace needs the headers of ${package}: install them, or set ${folder}"
          PARENT_SCOPE)
      return()
    endif()
    list(APPEND headers "${${folder}}")
  endforeach()

  add_library(millrace::millrace INTERFACE IMPORTED ${ARGN})
  set_target_properties(millrace::millrace PROPERTIES
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_INCLUDE_DIRECTORIES "${headers}"
    INTERFACE_LINK_LIBRARIES Threads::Threads)
  foreach(codec PNG WEBP TIFF YAML XML CURL)
    if(MILLRACE_WITH_${codec})
      string(TOLOWER ${codec} library)
      string(REPLACE xml pugixml library ${library})
      set_property(TARGET millrace::millrace APPEND PROPERTY
                   INTERFACE_COMPILE_DEFINITIONS MILLRACE_WITH_${codec})
      set_property(TARGET millrace::millrace APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${library})
    endif()
  endforeach()
  if(MILLRACE_WITH_PNG)
    set_property(TARGET millrace::millrace APPEND PROPERTY INTERFACE_LINK_LIBRARIES isal)
  endif()

  # Unlike an imported target, this one is seen from every folder once it exists.
  if(NOT TARGET millrace::compiled)
    file(GLOB files "${sources}/*.cpp")
    add_library(millrace_compiled STATIC EXCLUDE_FROM_ALL ${files})
    add_library(millrace::compiled ALIAS millrace_compiled)
    set_target_properties(millrace_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
    target_compile_definitions(millrace_compiled PUBLIC MILLRACE_SEPARATE_COMPILATION)
    target_link_libraries(millrace_compiled PUBLIC millrace::millrace)
    foreach(opt_in MILLRACE_PROTOZERO_INCLUDE_DIR MILLRACE_JPEG_INCLUDE_DIR MILLRACE_JSON_INCLUDE_DIR)
      if(${opt_in})
        target_include_directories(millrace_compiled SYSTEM PRIVATE "${${opt_in}}")
      endif()
    endforeach()
  endif()
endfunction()
