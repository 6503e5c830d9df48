cmake_minimum_required(VERSION 3.22...3.25)
project(Tegula VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Dense linear algebra for one node with any number of GPUs and CPU cores")

set(TEGULA_CUDA AUTO CACHE STRING "Use CUDA: ON, OFF, or AUTO for when a toolkit is found")
set_property(CACHE TEGULA_CUDA PROPERTY STRINGS AUTO ON OFF)
set(TEGULA_STARPU_TARBALL "" CACHE FILEPATH "StarPU's source, so that nothing is downloaded")
option(TEGULA_SYSTEM_STARPU "Use an installed StarPU 1.4, found by pkg-config" OFF)
option(TEGULA_BUILD_CLI "Build the tegula command" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED TEGULA_BUILD_FORTRAN)
  include(CheckLanguage)
  check_language(Fortran)
endif()
if(CMAKE_Fortran_COMPILER)
  set(has_fortran ON)
endif()
option(TEGULA_BUILD_FORTRAN "Compile the Fortran module" ${has_fortran})
if(TEGULA_BUILD_FORTRAN)
  enable_language(Fortran)
endif()
option(TEGULA_BUILD_LAPACK "Build the LAPACK drop-in" ${PROJECT_IS_TOP_LEVEL})
option(TEGULA_BUILD_PYTHON "Build the Python package's extension; pip sets this" OFF)
option(TEGULA_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TEGULA_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/Settings.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(TEGULA_HWLOC REQUIRED IMPORTED_TARGET hwloc)
include(cmake/Cuda.cmake)
include(cmake/Blas.cmake)
include(cmake/StarPU.cmake)

file(GLOB sources CONFIGURE_DEPENDS include/tegula/*.hpp
  src/drivers/*.cpp src/algorithms/*.cpp src/matrix/*.cpp src/runtime/*.cpp
  src/bindings/c/*.cpp codelets/*.cpp kernels/*.cpp kernels/cpu/*.cpp)
if(TEGULA_WITH_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS kernels/cuda/*.cpp kernels/cuda/*.cu)
  list(APPEND sources ${cuda_sources})
endif()

add_library(tegula SHARED ${sources})
add_library(Tegula::tegula ALIAS tegula)
tegula_set_up_target(tegula)
set_target_properties(tegula PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINKER_LANGUAGE CXX
  CXX_VISIBILITY_PRESET hidden
  CUDA_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(tegula PUBLIC cxx_std_20)
target_compile_definitions(tegula PRIVATE TEGULA_VERSION="${PROJECT_VERSION}")
target_include_directories(tegula PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tegula PRIVATE
  Tegula::starpu PkgConfig::TEGULA_HWLOC tegula_blas Threads::Threads ${CMAKE_DL_LIBS})
if(TEGULA_WITH_CUDA)
  target_link_libraries(tegula PRIVATE CUDA::cublasLt)
endif()
# Workers and exit handlers run this code, so dlclose must not unmap it.
target_link_options(tegula PRIVATE LINKER:-z,nodelete)

if(TEGULA_BUILD_CLI OR TEGULA_BUILD_TESTS)
  include(cmake/Lapacke.cmake)
endif()
if(TEGULA_BUILD_TESTS)
  enable_testing()
endif()
if(TEGULA_BUILD_CLI)
  add_subdirectory(src/cli)
endif()
add_subdirectory(src/bindings/fortran)
if(TEGULA_BUILD_LAPACK)
  add_subdirectory(src/bindings/lapack)
endif()
if(TEGULA_BUILD_PYTHON)
  add_subdirectory(src/bindings/python)
endif()
if(TEGULA_BUILD_TESTS)
  add_subdirectory(testing)
endif()
if(TEGULA_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
include(cmake/Install.cmake)
