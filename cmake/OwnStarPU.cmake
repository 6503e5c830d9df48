# Builds the StarPU that the library runs on, and installs it beside the library.

include("${CMAKE_CURRENT_LIST_DIR}/BuildStarPU.cmake")
tegula_fetch_starpu(starpu_tarball)
message(STATUS "Tegula: StarPU ${starpu_version} will be built from ${starpu_tarball}")

set(starpu_cuda OPTIONS --disable-cuda)
if(TEGULA_WITH_CUDA)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include_dir)
  set(starpu_cuda LIBRARY_DIRS "${CUDAToolkit_LIBRARY_DIR}" OPTIONS
    "--with-cuda-include-dir=${cuda_include_dir}" "--with-cuda-lib-dir=${CUDAToolkit_LIBRARY_DIR}"
    "NVCC=${CMAKE_CUDA_COMPILER}" ac_cv_lib_cusparse_cusparseCreate=no)
endif()
set(starpu_opencl OPTIONS --disable-opencl)
if(TEGULA_WITH_OPENCL)
  cmake_path(GET OpenCL_LIBRARY PARENT_PATH opencl_library_dir)
  set(starpu_opencl LIBRARY_DIRS "${opencl_library_dir}" OPTIONS
    "--with-opencl-include-dir=${OpenCL_INCLUDE_DIR}" "--with-opencl-lib-dir=${opencl_library_dir}")
endif()
if(has_trampolines)
  add_library(tegula_starpu_imports STATIC $<TARGET_OBJECTS:tegula_imports>)
  set(starpu_imports IMPORTS tegula_starpu_imports)
endif()
tegula_build_starpu(tegula_starpu_build TARBALL "${starpu_tarball}" PREFIX "${PROJECT_BINARY_DIR}"
  ${starpu_imports} ${starpu_cuda} ${starpu_opencl})

set(starpu_source_dir "${PROJECT_BINARY_DIR}/starpu/build/source")
set(starpu_include_dir "${PROJECT_BINARY_DIR}/include/starpu/1.4")
set(starpu_link "${PROJECT_BINARY_DIR}/lib/libstarpu-1.4.so")
add_dependencies(tegula_starpu tegula_starpu_build)
target_include_directories(tegula_starpu SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${starpu_include_dir}>" $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/starpu/1.4>)
set(starpu_installed_link "$<INSTALL_PREFIX>")
cmake_path(APPEND starpu_installed_link "${CMAKE_INSTALL_LIBDIR}" libstarpu-1.4.so)
target_link_libraries(tegula_starpu INTERFACE
  "$<BUILD_INTERFACE:${starpu_link}>" "$<INSTALL_INTERFACE:${starpu_installed_link}>")

set(starpu_library "${starpu_link}.6")
install(FILES "${starpu_library}" "${starpu_link}" TYPE LIB)
install(DIRECTORY "${PROJECT_BINARY_DIR}/include/starpu" TYPE INCLUDE)
set(starpu_notices "${starpu_source_dir}/COPYING.LGPL" "${starpu_source_dir}/AUTHORS"
  "${CMAKE_CURRENT_LIST_DIR}/starpu.patch")
install(FILES ${starpu_notices} DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tegula/starpu)
