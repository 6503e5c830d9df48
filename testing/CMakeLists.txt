tegula_find_package(GTest "libgtest-dev and libgmock-dev" TEGULA_BUILD_TESTS)
tegula_find_package(nlohmann_json nlohmann-json3-dev TEGULA_BUILD_TESTS)
include(GoogleTest)

# The tests' own code takes longer to optimize than to run.
add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>")

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(tegula_test_support OBJECT ${sources})
tegula_set_up_target(tegula_test_support)
target_link_libraries(tegula_test_support PUBLIC
  Tegula::tegula GTest::gtest_main GTest::gmock tegula_lapacke Threads::Threads ${CMAKE_DL_LIBS})

# Makes the program test_NAME from the folder NAME. Further arguments are libraries for it.
function(tegula_add_test_program name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(test_${name} ${sources})
  tegula_set_up_target(test_${name})
  target_link_libraries(test_${name} PRIVATE ${ARGN} tegula_test_support)
  # Those of the runtime watch the cores and the GPUs' memory, so no other may run beside them.
  string(COMPARE EQUAL ${name} runtime is_alone)
  gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES LABELS ${name} TIMEOUT 600 RUN_SERIAL ${is_alone}
    ENVIRONMENT "TEGULA_SHARED_DIR=${PROJECT_SOURCE_DIR}/../shared")
endfunction()

tegula_add_test_program(drivers)
tegula_add_test_program(matrix)
tegula_add_test_program(bindings)
add_subdirectory(bindings)
tegula_add_test_program(runtime Tegula::starpu PkgConfig::TEGULA_HWLOC nlohmann_json::nlohmann_json)
target_sources(test_runtime PRIVATE ${PROJECT_SOURCE_DIR}/src/runtime/device/host.cpp) # the library hides Topology
tegula_open_blas(test_runtime)
if(TEGULA_BUILD_CLI)
  tegula_add_test_program(cli tegula_cli_core)
  add_dependencies(test_cli tegula_cli)
endif()
if(TEGULA_BUILD_FORTRAN)
  add_subdirectory(fortran)
endif()
if(TEGULA_BUILD_LAPACK)
  tegula_add_test_program(lapack Tegula::lapack)
  add_subdirectory(lapack)
endif()
if(TEGULA_WITH_OPENCL)
  add_subdirectory(opencl)
endif()
if(TEGULA_BUILD_SIMULATOR)
  add_subdirectory(simulator)
endif()

if(TEGULA_WITH_CUDA)
  add_library(split_gpu MODULE gpu/split_gpu.c)
  target_include_directories(split_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(split_gpu PRIVATE ${CMAKE_DL_LIBS})
endif()

add_subdirectory(package)
add_test(NAME layers COMMAND "${TEGULA_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py")
