# How the project's own targets are compiled, where they go and how they find their libraries.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

  find_program(TEGULA_CCACHE ccache)
  foreach(language C CXX CUDA)
    if(TEGULA_CCACHE AND NOT DEFINED CMAKE_${language}_COMPILER_LAUNCHER)
      set(CMAKE_${language}_COMPILER_LAUNCHER "${TEGULA_CCACHE}")
    endif()
  endforeach()
  # ccache then sees paths relative to the source, so that one copy of the source serves from another's objects.
  set(ccache_settings "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}")
endif()
# Without this, ccache keeps nothing that uses a precompiled header.
list(APPEND ccache_settings CCACHE_SLOPPINESS=pch_defines,time_macros)
foreach(language CXX CUDA)
  if(CMAKE_${language}_COMPILER_LAUNCHER MATCHES "ccache$")
    list(PREPEND CMAKE_${language}_COMPILER_LAUNCHER env ${ccache_settings})
  endif()
endforeach()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

# One search path, relative to each file, serves the build tree and the installed tree. Both can be moved.
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
list(PREPEND CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/../lib "$ORIGIN/${bin_to_lib}")
list(REMOVE_DUPLICATES CMAKE_INSTALL_RPATH)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>" # lets ccache see a precompiled header
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra;-Wno-compare-reals>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda;-Xcompiler=-Wall,-Wextra,-Wshadow>")

# Gives a target the private headers, the macros TEGULA_WITH_CUDA and TEGULA_WITH_OPENCL, and their libraries.
function(tegula_set_up_target target)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_definitions(${target} PRIVATE
    TEGULA_WITH_CUDA=$<BOOL:${TEGULA_WITH_CUDA}> TEGULA_WITH_OPENCL=$<BOOL:${TEGULA_WITH_OPENCL}>)
  target_link_options(${target} PRIVATE LINKER:--as-needed)
  if(TEGULA_WITH_CUDA)
    target_link_libraries(${target} PRIVATE CUDA::cudart CUDA::cublas CUDA::cusolver)
  endif()
  if(TEGULA_WITH_OPENCL)
    target_link_libraries(${target} PRIVATE tegula_opencl)
  endif()
endfunction()

# Has GCC parse the commonest standard headers, and any further headers named, once for the target instead of
# once for each file. That is a third of a typical file's time. scripts/lint checks the files without them.
# GCC forgets the pragmas in such headers, so a rare use of std::string draws a false warning about its bounds.
function(tegula_precompile_headers target)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    return()
  endif()
  foreach(header algorithm array atomic chrono cmath complex functional limits map memory mutex optional span
      sstream string variant vector ${ARGN})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()

# find_package for what only one part needs. If it is missing, the message names the option that drops it.
macro(tegula_find_package name debian_package option)
  find_package(${name} CONFIG QUIET)
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "${name} was not found. Install it (Debian: ${debian_package}), add its prefix "
      "to CMAKE_PREFIX_PATH, or configure with -D${option}=OFF.")
  endif()
endmacro()
