# These build as part of Tegula, or by themselves against an installed Tegula.
if(NOT TARGET Tegula::tegula)
  cmake_minimum_required(VERSION 3.22)
  project(TegulaExamples LANGUAGES CXX)
  find_package(Tegula 0.1 REQUIRED)
  find_package(CUDAToolkit QUIET)
  enable_testing()
endif()

# Each example checks its own result, so it also serves as a test.
function(add_example name)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE Tegula::tegula ${ARGN})
  add_test(NAME example.${name} COMMAND example_${name})
  set_tests_properties(example.${name} PROPERTIES LABELS examples TIMEOUT 300 SKIP_RETURN_CODE 77)
endfunction()

add_example(solve)
add_example(chained_calls)
add_example(own_starpu Tegula::starpu)
set_tests_properties(example.own_starpu PROPERTIES ENVIRONMENT "STARPU_HOME=${CMAKE_CURRENT_BINARY_DIR}")
if(TEGULA_WITH_CUDA AND TARGET CUDA::cudart)
  add_example(device_memory CUDA::cudart)
endif()
