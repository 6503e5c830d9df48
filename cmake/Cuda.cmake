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

# Machine code serves a whole major version. The PTX of 90 serves every later card.
set(architectures 80-real 90)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND architectures 100-real 120-real)
endif()

# Keeps those of `architectures` that this machine's GPUs need. Each comes with its PTX, which takes no time to
# add and serves a newer card that is put in later.
function(tegula_keep_local_architectures)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE cards ERROR_QUIET)
  string(REGEX MATCHALL "(^|\n)([89]|[1-9][0-9])\\.[0-9]" capabilities "${cards}")
  set(needed)
  foreach(capability IN LISTS capabilities)
    string(REGEX MATCH "[0-9]+" major "${capability}")
    if(${major}0-real IN_LIST architectures)
      list(APPEND needed ${major}0)
    else()
      list(APPEND needed 90)
    endif()
  endforeach()
  if(NOT needed)
    set(needed 90)
    message(STATUS "Tegula: no GPU here, so compiling for compute capability 9.0 and later. For 8.x as well, "
      "configure with -DTEGULA_CUDA_LOCAL=OFF.")
  endif()
  list(REMOVE_DUPLICATES needed)
  set(architectures ${needed} PARENT_SCOPE)
endfunction()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND DEFINED ENV{CUDAARCHS})
  # CMake itself reads this variable only when it first configures a folder.
  set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}" CACHE STRING "CUDA architectures")
elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  if(TEGULA_CUDA_LOCAL)
    tegula_keep_local_architectures()
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures})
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
