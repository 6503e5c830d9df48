# Builds the pinned StarPU with starpu.patch: its library into lib/, and its headers into include/.

include(ExternalProject)
include(ProcessorCount)
include("${CMAKE_CURRENT_LIST_DIR}/FetchStarPU.cmake")

find_program(TEGULA_MAKE NAMES gmake make REQUIRED)
find_program(TEGULA_PATCH patch REQUIRED)
tegula_fetch_starpu(starpu_tarball)
message(STATUS "Tegula: StarPU ${starpu_version} will be built from ${starpu_tarball}")

# StarPU takes its limits and its extras from the build host unless told. These limits make 32 memory nodes;
# each node more would enlarge every data handle.
set(starpu_options
  --enable-maxcpus=256 --enable-maxcudadev=16 --enable-maxnumanodes=8 --with-hwloc --enable-blas-lib=none)
foreach(feature dependency-tracking static gdb build-doc build-tests build-examples opencl max-fpga mpi
    fortran starpufft socl starpupy openmp parallel-worker fxt papi glpk valgrind ayudame1 ayudame2)
  list(APPEND starpu_options --disable-${feature})
endforeach()

set(starpu_library_dirs ${TEGULA_HWLOC_LIBRARY_DIRS})
if(TEGULA_WITH_CUDA)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include_dir)
  list(APPEND starpu_library_dirs "${CUDAToolkit_LIBRARY_DIR}")
  list(APPEND starpu_options
    "--with-cuda-include-dir=${cuda_include_dir}" "--with-cuda-lib-dir=${CUDAToolkit_LIBRARY_DIR}"
    "NVCC=${CMAKE_CUDA_COMPILER}" ac_cv_lib_cusparse_cusparseCreate=no)
else()
  list(APPEND starpu_options --disable-cuda)
endif()
list(REMOVE_ITEM starpu_library_dirs ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
list(TRANSFORM starpu_library_dirs PREPEND " -Wl,-rpath," OUTPUT_VARIABLE starpu_rpath)
string(JOIN "" starpu_ldflags -Wl,--as-needed ${starpu_rpath})
string(JOIN " " starpu_cc ${CMAKE_C_COMPILER_LAUNCHER} ${CMAKE_C_COMPILER})
pkg_get_variable(hwloc_pc_dir hwloc pcfiledir)
list(APPEND starpu_options "CC=${starpu_cc}" "CXX=${CMAKE_CXX_COMPILER}" "CFLAGS=-w -std=gnu17"
  "LDFLAGS=${starpu_ldflags}" "PKG_CONFIG_PATH=${hwloc_pc_dir}:$ENV{PKG_CONFIG_PATH}")

# A changed patch or option needs fresh source.
set(starpu_build_dir "${PROJECT_BINARY_DIR}/starpu/build")
set(starpu_patch "${CMAKE_CURRENT_LIST_DIR}/starpu.patch")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${starpu_patch}")
file(SHA256 "${starpu_patch}" starpu_key)
string(SHA256 starpu_key "${starpu_key} ${starpu_tarball} ${starpu_options}")
if(NOT EXISTS "${starpu_build_dir}/${starpu_key}")
  file(REMOVE_RECURSE "${starpu_build_dir}")
  file(WRITE "${starpu_build_dir}/${starpu_key}" "")
endif()

set(starpu_source_dir "${starpu_build_dir}/source")
set(starpu_include_dir "${PROJECT_BINARY_DIR}/include/starpu/1.4")
set(starpu_link "${PROJECT_BINARY_DIR}/lib/libstarpu-1.4.so")
set(starpu_library "${starpu_link}.6")
file(MAKE_DIRECTORY "${starpu_include_dir}" "${PROJECT_BINARY_DIR}/lib")

set(starpu_jobs "$ENV{CMAKE_BUILD_PARALLEL_LEVEL}")
if(NOT starpu_jobs)
  ProcessorCount(starpu_jobs)
endif()
if(starpu_jobs LESS 1 OR starpu_jobs GREATER 16)
  set(starpu_jobs 16)
endif()

# Building in the source folder keeps absolute paths out of the compiler's commands, so ccache serves every
# build tree. tar keeps the files' times, or make would want autoconf.
ExternalProject_Add(tegula_starpu_build
  PREFIX "${starpu_build_dir}"
  SOURCE_DIR "${starpu_source_dir}"
  BUILD_IN_SOURCE ON
  DOWNLOAD_COMMAND tar -xf "${starpu_tarball}" -C <SOURCE_DIR> --strip-components=1 --no-same-owner
  PATCH_COMMAND "${TEGULA_PATCH}" -p1 --silent -i "${starpu_patch}"
  CONFIGURE_COMMAND sh "${CMAKE_CURRENT_LIST_DIR}/configure_starpu.sh" ${starpu_options}
  BUILD_COMMAND "${TEGULA_MAKE}" -C src -j${starpu_jobs}
  COMMAND "${TEGULA_MAKE}" install-versincludeHEADERS install-nodist_versincludeHEADERS
    DESTDIR= "versincludedir=${starpu_include_dir}"
  COMMAND "${CMAKE_COMMAND}" -E copy src/.libs/libstarpu-1.4.so.6 "${starpu_library}"
  COMMAND "${CMAKE_COMMAND}" -E create_symlink libstarpu-1.4.so.6 "${starpu_link}"
  BUILD_BYPRODUCTS "${starpu_library}" "${starpu_link}"
  INSTALL_COMMAND ""
  LOG_CONFIGURE ON
  LOG_BUILD ON
  LOG_MERGED_STDOUTERR ON
  LOG_OUTPUT_ON_FAILURE ON)

add_dependencies(tegula_starpu tegula_starpu_build)
target_include_directories(tegula_starpu SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${starpu_include_dir}>" $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/starpu/1.4>)
set(starpu_installed_link "$<INSTALL_PREFIX>")
cmake_path(APPEND starpu_installed_link "${CMAKE_INSTALL_LIBDIR}" libstarpu-1.4.so)
target_link_libraries(tegula_starpu INTERFACE
  "$<BUILD_INTERFACE:${starpu_link}>" "$<INSTALL_INTERFACE:${starpu_installed_link}>")

install(FILES "${starpu_library}" "${starpu_link}" TYPE LIB)
install(DIRECTORY "${PROJECT_BINARY_DIR}/include/starpu" TYPE INCLUDE)
set(starpu_notices "${starpu_source_dir}/COPYING.LGPL" "${starpu_source_dir}/AUTHORS" "${starpu_patch}")
install(FILES ${starpu_notices} DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tegula/starpu)
