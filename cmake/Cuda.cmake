# Sets TEGULA_WITH_CUDA from the option TEGULA_CUDA and, if it is on, enables the language.

set(TEGULA_WITH_CUDA OFF)
if(NOT TEGULA_CUDA)
  message(STATUS "Tegula: building without CUDA, as TEGULA_CUDA is off")
  return()
endif()

# The libraries must come from the toolkit of the compiler that the user names.
if(NOT CMAKE_CUDA_COMPILER AND DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER "$ENV{CUDACXX}")
endif()
if(IS_ABSOLUTE "${CMAKE_CUDA_COMPILER}" AND NOT CUDAToolkit_ROOT)
  cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH CUDAToolkit_ROOT)
  cmake_path(GET CUDAToolkit_ROOT PARENT_PATH CUDAToolkit_ROOT)
endif()
find_package(CUDAToolkit QUIET)

if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE
    OR NOT TARGET CUDA::cublas OR NOT TARGET CUDA::cublasLt OR NOT TARGET CUDA::cusolver)
  set(problem "no CUDA Toolkit with nvcc, cuBLAS and cuSOLVER was found")
  string(TOUPPER "${TEGULA_CUDA}" choice)
  if(NOT choice STREQUAL "AUTO")
    message(FATAL_ERROR "TEGULA_CUDA is on, but ${problem}. Name one with -DCUDAToolkit_ROOT=DIR.")
  endif()
  message(STATUS "Tegula: building without CUDA, as ${problem}")
  return()
endif()

# Also for AUTO: who has a toolkit expects the GPU, and should not get a build without it in silence.
set(oldest_cuda 12.4)
if(CUDAToolkit_VERSION VERSION_LESS oldest_cuda)
  message(FATAL_ERROR "Tegula needs CUDA ${oldest_cuda} or newer, but ${CUDAToolkit_NVCC_EXECUTABLE} is "
    "${CUDAToolkit_VERSION}. Configure a fresh build folder with -DCUDAToolkit_ROOT=DIR for a newer toolkit, or "
    "with -DTEGULA_CUDA=OFF for the cores and OpenCL.")
endif()

if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}")
endif()
if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
  set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}")
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Machine code serves a whole major version. The PTX of 90 serves every later card.
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND CMAKE_CUDA_ARCHITECTURES 100-real 120-real)
  endif()
endif()
# StarPU, the library and the program must share one CUDA runtime.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)

set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_EXTENSIONS OFF)
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  # These versions do not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
endif()

# CMake would leave this folder out of the search path, since nvcc links from it unasked.
if(NOT CUDAToolkit_LIBRARY_DIR IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  list(APPEND CMAKE_INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR}")
endif()

set(TEGULA_WITH_CUDA ON)
message(STATUS "Tegula: CUDA ${CUDAToolkit_VERSION}, architectures ${CMAKE_CUDA_ARCHITECTURES}")
