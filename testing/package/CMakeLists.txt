add_test(NAME package.installed COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/installed.sh")

# The inner builds get the dependencies that this one found, and so download no StarPU.
string(REPLACE ";" "$<SEMICOLON>" blas_libraries "${BLAS_LIBRARIES}")
string(REPLACE ";" "$<SEMICOLON>" prefix_path "${CMAKE_PREFIX_PATH};${TEGULA_STARPU_PREFIX}")
set(inner_options
  "-DTEGULA_SYSTEM_STARPU=${TEGULA_SYSTEM_STARPU}" "-DTEGULA_STARPU_TARBALL=${starpu_tarball}"
  "-DBLAS_LIBRARIES=${blas_libraries}" "-DCMAKE_COMPILE_WARNING_AS_ERROR=${CMAKE_COMPILE_WARNING_AS_ERROR}")

# The C launcher is the plain one, without the settings that cmake/Settings.cmake puts before the others.
add_test(NAME package.fetched COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/fetched.sh"
  ${inner_options} "-DCMAKE_PREFIX_PATH=${prefix_path}"
  "-DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}"
  "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}")

# The wheel is configured as this build is, so that ccache has its library's objects already.
set(back_ends "-DTEGULA_CUDA=${TEGULA_WITH_CUDA}" "-DTEGULA_OPENCL=${TEGULA_WITH_OPENCL}")
if(TEGULA_WITH_CUDA)
  string(REPLACE ";" "$<SEMICOLON>" architectures "${CMAKE_CUDA_ARCHITECTURES}")
  list(APPEND back_ends "-DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}" "-DCMAKE_CUDA_ARCHITECTURES=${architectures}")
endif()
add_test(NAME package.python COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/python.sh" ${inner_options} ${back_ends})

set(TEGULA_PYTHON python3 CACHE STRING "The Python for which the tests build the package")
string(JOIN ":" prefixes ${CMAKE_PREFIX_PATH} ${TEGULA_STARPU_PREFIX})
set(environment
  "SOURCE_DIR=${PROJECT_SOURCE_DIR}" "BUILD_DIR=${PROJECT_BINARY_DIR}" "PYTHON=${TEGULA_PYTHON}"
  "CMAKE=${CMAKE_COMMAND}" "CTEST=${CMAKE_CTEST_COMMAND}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}"
  "CC=${CMAKE_C_COMPILER}" "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${CMAKE_CXX_FLAGS}"
  "FC=$<$<BOOL:${TEGULA_BUILD_FORTRAN}>:${CMAKE_Fortran_COMPILER}>" "WITH_LAPACK=$<BOOL:${TEGULA_BUILD_LAPACK}>"
  "SYSTEM_STARPU=$<BOOL:${TEGULA_SYSTEM_STARPU}>" "WITH_CLI=$<BOOL:${TEGULA_BUILD_CLI}>")
set_tests_properties(package.installed package.fetched package.python PROPERTIES
  LABELS package TIMEOUT 1800 ENVIRONMENT "${environment}")
# These take longest, so they start first.
set_tests_properties(package.fetched package.python PROPERTIES COST 200)
# The variable CMAKE_PREFIX_PATH is how pip's build finds nanobind, so these go through the environment.
set_tests_properties(package.python PROPERTIES
  ENVIRONMENT_MODIFICATION "CMAKE_PREFIX_PATH=path_list_prepend:${prefixes}")
