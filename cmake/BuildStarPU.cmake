# Builds the pinned StarPU.

include(ExternalProject)
include(ProcessorCount)
include("${CMAKE_CURRENT_LIST_DIR}/FetchStarPU.cmake")

# The target builds it from TARBALL with starpu.patch and any more PATCHES, and puts its library into PREFIX/lib
# and its headers into PREFIX/include. OPTIONS go to its configure, and it finds libraries in LIBRARY_DIRS.
# IMPORTS is a static library that it links in place of CUDA and OpenCL.
function(tegula_build_starpu target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARBALL;PREFIX;IMPORTS" "PATCHES;OPTIONS;LIBRARY_DIRS")
  find_program(TEGULA_MAKE NAMES gmake make REQUIRED)
  find_program(TEGULA_PATCH patch REQUIRED)

  # StarPU takes its limits and its extras from the build host unless told. These limits make 32 memory nodes;
  # each node more would enlarge every data handle.
  set(options
    --enable-maxcpus=256 --enable-maxcudadev=16 --enable-maxopencldev=8 --enable-maxnumanodes=8 --with-hwloc
    --enable-blas-lib=none)
  foreach(feature dependency-tracking static gdb build-doc build-tests build-examples max-fpga mpi
      fortran starpufft socl starpupy openmp parallel-worker fxt papi glpk valgrind ayudame1 ayudame2)
    list(APPEND options --disable-${feature})
  endforeach()

  set(library_dirs ${TEGULA_HWLOC_LIBRARY_DIRS} ${arg_LIBRARY_DIRS})
  list(REMOVE_ITEM library_dirs ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
  list(TRANSFORM library_dirs PREPEND " -Wl,-rpath," OUTPUT_VARIABLE rpath)
  string(JOIN "" ldflags -Wl,--as-needed ${rpath})
  string(JOIN " " cc ${CMAKE_C_COMPILER_LAUNCHER} ${CMAKE_C_COMPILER})
  string(STRIP "-w -std=gnu17 ${CMAKE_C_FLAGS}" cflags) # its configure puts -O3 before these
  pkg_get_variable(hwloc_pc_dir hwloc pcfiledir)
  list(APPEND options "CC=${cc}" "CXX=${CMAKE_CXX_COMPILER}" "CFLAGS=${cflags}" "LDFLAGS=${ldflags}"
    "PKG_CONFIG_PATH=${hwloc_pc_dir}:$ENV{PKG_CONFIG_PATH}" ${arg_OPTIONS})

  # A changed patch or option needs fresh source.
  set(key "${arg_TARBALL} ${options}")
  set(patching)
  foreach(name starpu.patch ${arg_PATCHES})
    set(patch "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${patch}")
    file(SHA256 "${patch}" content)
    string(SHA256 key "${content} ${key}")
    list(APPEND patching COMMAND "${TEGULA_PATCH}" -p1 --silent -i "${patch}")
  endforeach()
  list(POP_FRONT patching)
  set(build_dir "${arg_PREFIX}/starpu/build")
  if(NOT EXISTS "${build_dir}/${key}")
    file(REMOVE_RECURSE "${build_dir}")
    file(WRITE "${build_dir}/${key}" "")
  endif()

  set(include_dir "${arg_PREFIX}/include/starpu/1.4")
  set(link "${arg_PREFIX}/lib/libstarpu-1.4.so")
  file(MAKE_DIRECTORY "${include_dir}" "${arg_PREFIX}/lib")

  set(jobs "$ENV{CMAKE_BUILD_PARALLEL_LEVEL}")
  if(NOT jobs)
    ProcessorCount(jobs)
  endif()
  if(jobs LESS 1 OR jobs GREATER 16)
    set(jobs 16)
  endif()

  set(make "${TEGULA_MAKE}" -C src -j${jobs})
  if(arg_IMPORTS)
    string(JOIN " " libraries imports.a ${TEGULA_HWLOC_LDFLAGS} -ldl -Wl,--gc-sections)
    set(make "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:${arg_IMPORTS}> src/imports.a
      COMMAND ${make} "LIBSTARPU_LDFLAGS=${libraries}" EXTRA_libstarpu_1.4_la_DEPENDENCIES=imports.a)
  endif()

  # Building in the source folder keeps absolute paths out of the compiler's commands, so ccache serves every
  # build tree. tar keeps the files' times, or make would want autoconf.
  ExternalProject_Add(${target}
    PREFIX "${build_dir}"
    SOURCE_DIR "${build_dir}/source"
    BUILD_IN_SOURCE ON
    DOWNLOAD_COMMAND tar -xf "${arg_TARBALL}" -C <SOURCE_DIR> --strip-components=1 --no-same-owner
    PATCH_COMMAND ${patching}
    CONFIGURE_COMMAND sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/configure_starpu.sh" ${options}
    BUILD_COMMAND ${make}
    COMMAND "${TEGULA_MAKE}" install-versincludeHEADERS install-nodist_versincludeHEADERS
      DESTDIR= "versincludedir=${include_dir}"
    COMMAND "${CMAKE_COMMAND}" -E copy src/.libs/libstarpu-1.4.so.6 "${link}.6"
    COMMAND "${CMAKE_COMMAND}" -E create_symlink libstarpu-1.4.so.6 "${link}"
    BUILD_BYPRODUCTS "${link}.6" "${link}"
    INSTALL_COMMAND ""
    LOG_CONFIGURE ON
    LOG_BUILD ON
    LOG_MERGED_STDOUTERR ON
    LOG_OUTPUT_ON_FAILURE ON)
  if(arg_IMPORTS)
    ExternalProject_Add_StepDependencies(${target} build ${arg_IMPORTS})
  endif()
endfunction()
