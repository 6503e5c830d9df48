# Defines tegula_lapacke: LAPACKE and CBLAS, which the command and the tests use and the library does not.

include(CheckFunctionExists)
include(CMakePushCheckState)

list(GET BLAS_LIBRARIES 0 blas_file)
cmake_path(GET blas_file PARENT_PATH blas_dir)
add_library(tegula_lapacke INTERFACE IMPORTED)

# Each interface is inside the BLAS library, or else a library of its own beside it.
function(tegula_find_c_interface name symbol)
  string(TOUPPER ${name} upper)
  find_path(${upper}_INCLUDE_DIR ${name}.h HINTS "${blas_dir}/../include" PATH_SUFFIXES openblas flexiblas)

  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_REQUIRED_LIBRARIES ${BLAS_LINKER_FLAGS} ${BLAS_LIBRARIES})
  unset(TEGULA_BLAS_HAS_${upper} CACHE) # the user may have changed the BLAS
  check_function_exists(${symbol} TEGULA_BLAS_HAS_${upper})
  cmake_pop_check_state()
  if(NOT TEGULA_BLAS_HAS_${upper})
    find_library(${upper}_LIBRARY ${name} HINTS "${blas_dir}")
    target_link_libraries(tegula_lapacke INTERFACE "${${upper}_LIBRARY}")
  endif()

  if(NOT ${upper}_INCLUDE_DIR OR NOT (TEGULA_BLAS_HAS_${upper} OR ${upper}_LIBRARY))
    message(FATAL_ERROR "${upper} was not found. Install it (Debian: liblapacke-dev and libopenblas-dev), "
      "name it with -D${upper}_INCLUDE_DIR=DIR and -D${upper}_LIBRARY=FILE, or configure with "
      "-DTEGULA_BUILD_CLI=OFF -DTEGULA_BUILD_TESTS=OFF.")
  endif()
  target_include_directories(tegula_lapacke INTERFACE "${${upper}_INCLUDE_DIR}")
endfunction()

tegula_find_c_interface(lapacke LAPACKE_dgetrf)
tegula_find_c_interface(cblas cblas_dgemm)
target_link_libraries(tegula_lapacke INTERFACE tegula_blas)
