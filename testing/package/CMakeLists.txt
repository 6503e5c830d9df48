add_test(NAME package.installed COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/installed.sh")

# The inner build gets the dependencies that this one found, and so needs no network.
string(REPLACE ";" "$<SEMICOLON>" blas_libraries "${BLAS_LIBRARIES}")
string(REPLACE ";" "$<SEMICOLON>" prefix_path "${CMAKE_PREFIX_PATH};${TEGULA_STARPU_PREFIX}")
add_test(NAME package.fetched COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/fetched.sh"
  "-DTEGULA_SYSTEM_STARPU=${TEGULA_SYSTEM_STARPU}" "-DTEGULA_STARPU_TARBALL=${starpu_tarball}"
  "-DBLAS_LIBRARIES=${blas_libraries}" "-DCMAKE_PREFIX_PATH=${prefix_path}"
  "-DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}"
  "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}")

set(environment
  "SOURCE_DIR=${PROJECT_SOURCE_DIR}" "BUILD_DIR=${PROJECT_BINARY_DIR}"
  "CMAKE=${CMAKE_COMMAND}" "CTEST=${CMAKE_CTEST_COMMAND}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}"
  "CC=${CMAKE_C_COMPILER}" "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${CMAKE_CXX_FLAGS}"
  "SYSTEM_STARPU=$<BOOL:${TEGULA_SYSTEM_STARPU}>" "WITH_CLI=$<BOOL:${TEGULA_BUILD_CLI}>")
set_tests_properties(package.installed package.fetched PROPERTIES
  LABELS package TIMEOUT 1200 RUN_SERIAL ON ENVIRONMENT "${environment}")
