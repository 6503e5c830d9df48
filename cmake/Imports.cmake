# Builds src/imports, through which CUDA and OpenCL are loaded only when they are used: see library.hpp there.

# On other processors there are no trampolines, and the libraries are linked.
set(has_trampolines OFF)
if((TEGULA_WITH_CUDA OR TEGULA_WITH_OPENCL) AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  set(has_trampolines ON)
  enable_language(ASM)
endif()

# Imports as NAME those functions of FILE that match the pattern, and sets NAME_file to its SONAME. A static
# library has none, and stays linked.
function(tegula_import name file pattern)
  execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${file}" OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
  if(NOT has_trampolines OR NOT headers MATCHES "SONAME +([^\n]+)")
    return()
  endif()
  set(${name}_file "${CMAKE_MATCH_1}" PARENT_SCOPE)
  execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only "${file}"
    OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " [TW] (${pattern})[A-Za-z0-9_]*" functions "${symbols}")
  list(REMOVE_DUPLICATES functions)
  list(FILTER functions EXCLUDE REGEX " __cuda(Unr|R)egister") # kernel_registry.cpp has these
  list(TRANSFORM functions REPLACE "^ . (.*)" "IMPORT ${name}, \\1\n")
  string(JOIN "" imported_functions "${imported_functions}" ${functions})
  set(imported_functions "${imported_functions}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
endfunction()

set(imported_functions "")
set(cuda_major 0)
if(TEGULA_WITH_CUDA)
  set(cuda_major ${CUDAToolkit_VERSION_MAJOR})
  tegula_import(cudart "${CUDA_cudart_LIBRARY}" "cuda|__cuda")
  tegula_import(cublas "${CUDA_cublas_LIBRARY}" cublas)
  tegula_import(cublas_lt "${CUDA_cublasLt_LIBRARY}" cublasLt)
  tegula_import(cusolver "${CUDA_cusolver_LIBRARY}" cusolver)
endif()
if(TEGULA_WITH_OPENCL)
  list(GET TEGULA_CLBLAST_LINK_LIBRARIES 0 clblast_library)
  tegula_import(opencl "${OpenCL_LIBRARY}" "cl[A-Z]")
  tegula_import(clblast "${clblast_library}" _ZN7clblast)
endif()

add_library(tegula_imports OBJECT src/imports/kernel_registry.cpp src/imports/libraries.cpp src/imports/loader.cpp)
set_target_properties(tegula_imports PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(tegula_imports PRIVATE "${PROJECT_SOURCE_DIR}" include "${PROJECT_BINARY_DIR}/generated")
target_compile_definitions(tegula_imports PRIVATE TEGULA_DEFERS_KERNELS=$<BOOL:${cudart_file}>
  TEGULA_CUDA_MAJOR=${cuda_major} TEGULA_CUDA_MAJOR_TEXT="${cuda_major}")
foreach(name cudart cublas cublas_lt cusolver opencl clblast)
  string(TOUPPER ${name} upper)
  target_compile_definitions(tegula_imports PRIVATE TEGULA_${upper}="${${name}_file}")
endforeach()
if(has_trampolines)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/imported_functions.inc" CONTENT "${imported_functions}")
  target_sources(tegula_imports PRIVATE src/imports/trampolines.S)
endif()

# Links them into a target or, with INTERFACE, into those that link it. As objects they come before the real
# libraries, which the linker then finds no need for.
function(tegula_link_imports target scope)
  target_sources(${target} ${scope} $<TARGET_OBJECTS:tegula_imports>)
  target_link_libraries(${target} ${scope} Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${target} ${scope} LINKER:--as-needed LINKER:--gc-sections)
endfunction()
