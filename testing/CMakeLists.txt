tegula_find_package(GTest "libgtest-dev and libgmock-dev" TEGULA_BUILD_TESTS)
tegula_find_package(nlohmann_json nlohmann-json3-dev TEGULA_BUILD_TESTS)

# The tests' own code takes longer to optimize than to run. Only the loops in support/ gain from it.
add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-Og>")

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(tegula_test_support OBJECT ${sources})
tegula_set_up_target(tegula_test_support)
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
tegula_precompile_headers(tegula_test_support filesystem random thread gmock/gmock.h gtest/gtest.h)
target_link_libraries(tegula_test_support PUBLIC
  Tegula::tegula GTest::gtest_main GTest::gmock tegula_lapacke Threads::Threads ${CMAKE_DL_LIBS})

# Makes the program test_NAME from the folder NAME. Further arguments are libraries for it.
function(tegula_build_test_program name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name}/*.cpp)
  add_executable(test_${name} ${sources})
  tegula_set_up_target(test_${name})
  target_link_libraries(test_${name} PRIVATE ${ARGN} tegula_test_support)
  get_target_property(has_precompiled_headers tegula_test_support PRECOMPILE_HEADERS)
  if(has_precompiled_headers)
    target_precompile_headers(test_${name} REUSE_FROM tegula_test_support)
  endif()
endfunction()

# The same, and has CTest run each of its suites.
function(tegula_add_test_program name)
  tegula_build_test_program(${name} ${ARGN})
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${name}_suites.cmake")
  file(GENERATE OUTPUT "${script}" CONTENT "include([[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/AddSuites.cmake]])
add_suites(${name} [[$<TARGET_FILE:test_${name}>]] [[${PROJECT_SOURCE_DIR}/../shared]])\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${script}")
endfunction()

tegula_add_test_program(drivers)
tegula_add_test_program(stacks)
set_source_files_properties(stacks/placed_stack.cpp stacks/placed_call.cpp # their loops pass over every entry
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
tegula_add_test_program(kernels)
target_sources(test_kernels PRIVATE # the library hides them
  "$<FILTER:$<TARGET_OBJECTS:tegula_objects>,INCLUDE,/kernels/cpu/[^/]*$>")
tegula_open_blas(test_kernels)
tegula_add_test_program(matrix)
tegula_add_test_program(bindings)
add_subdirectory(bindings)
tegula_add_test_program(runtime Tegula::starpu PkgConfig::TEGULA_HWLOC nlohmann_json::nlohmann_json)
foreach(hidden base/rank device/host device/share trace/trace_file) # the library does not export these
  target_sources(test_runtime PRIVATE ${PROJECT_SOURCE_DIR}/src/runtime/${hidden}.cpp)
endforeach()
tegula_open_blas(test_runtime)
if(TEGULA_BUILD_CLI)
  tegula_add_test_program(cli tegula_cli_core)
  add_dependencies(test_cli tegula_cli)
endif()
if(TEGULA_BUILD_FORTRAN)
  add_subdirectory(fortran)
endif()
add_subdirectory(package) # it sets TEGULA_PYTHON
if(TEGULA_BUILD_LAPACK)
  tegula_add_test_program(lapack Tegula::lapack)
  add_subdirectory(lapack)
endif()
if(TEGULA_BUILD_MPI)
  add_subdirectory(mpi)
  add_subdirectory(scalapack)
endif()
if(TEGULA_WITH_OPENCL)
  add_subdirectory(opencl)
endif()
if(TEGULA_BUILD_SIMULATOR)
  add_subdirectory(simulator)
endif()

if(TEGULA_WITH_CUDA)
  add_subdirectory(split_gpu)
  add_subdirectory(gpu)
endif()

if(cudart_file AND TEGULA_BUILD_CLI AND NOT TEGULA_SYSTEM_STARPU)
  add_subdirectory(imports)
endif()

add_test(NAME layers COMMAND "${TEGULA_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py")
