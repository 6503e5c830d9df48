cmake_minimum_required(VERSION 3.22)
project(Consumer LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(Tegula GIT_REPOSITORY "${TEGULA_URL}" GIT_TAG main)
FetchContent_MakeAvailable(Tegula)

add_executable(consumer chained_calls.cpp)
target_link_libraries(consumer PRIVATE Tegula::tegula)

foreach(target tegula_cli test_drivers example_solve)
  if(TARGET ${target})
    message(FATAL_ERROR "As a subproject, Tegula should not build ${target}.")
  endif()
endforeach()
if(CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "As a subproject, Tegula should not choose the build type.")
endif()
