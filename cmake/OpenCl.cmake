# Sets TEGULA_WITH_OPENCL from the option TEGULA_OPENCL and, if it is on, defines tegula_opencl.

set(TEGULA_WITH_OPENCL OFF)
if(NOT TEGULA_OPENCL)
  message(STATUS "Tegula: building without OpenCL, as TEGULA_OPENCL is off")
  return()
endif()

find_package(OpenCL 1.2 QUIET)
pkg_check_modules(TEGULA_CLBLAST QUIET IMPORTED_TARGET clblast)
if(NOT OpenCL_FOUND OR NOT TEGULA_CLBLAST_FOUND)
  set(problem "OpenCL and CLBlast were not both found (Debian: ocl-icd-opencl-dev and libclblast-dev)")
  string(TOUPPER "${TEGULA_OPENCL}" choice)
  if(NOT choice STREQUAL "AUTO")
    message(FATAL_ERROR "TEGULA_OPENCL is on, but ${problem}. Add their prefixes to CMAKE_PREFIX_PATH.")
  endif()
  message(STATUS "Tegula: building without OpenCL, as ${problem}")
  return()
endif()

add_library(tegula_opencl INTERFACE)
target_compile_definitions(tegula_opencl INTERFACE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(tegula_opencl INTERFACE PkgConfig::TEGULA_CLBLAST OpenCL::OpenCL)

set(TEGULA_WITH_OPENCL ON)
message(STATUS "Tegula: OpenCL, with CLBlast ${TEGULA_CLBLAST_VERSION}")
