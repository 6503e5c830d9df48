# Defines tegula_blas: the Fortran BLAS with 32-bit integers that the user names, or else OpenBLAS, or any.

set(BLA_SIZEOF_INTEGER 4)
if(NOT BLAS_LIBRARIES AND NOT BLA_VENDOR AND NOT DEFINED ENV{BLA_VENDOR})
  set(BLA_VENDOR OpenBLAS)
  find_package(BLAS QUIET)
  unset(BLA_VENDOR)
endif()
if(NOT BLAS_LIBRARIES)
  find_package(BLAS QUIET)
endif()
if(NOT BLAS_LIBRARIES)
  message(FATAL_ERROR "No BLAS was found. Install one (Debian: libopenblas-dev), add its prefix to "
    "CMAKE_PREFIX_PATH, or name it with -DBLAS_LIBRARIES=FILES. If BLA_VENDOR is set, only that one counts.")
endif()
message(STATUS "Tegula: BLAS is ${BLAS_LIBRARIES}")

add_library(tegula_blas INTERFACE IMPORTED)
target_link_libraries(tegula_blas INTERFACE ${BLAS_LINKER_FLAGS} ${BLAS_LIBRARIES})
