# The extension tegula._core. The component `python` is what a wheel holds beside the Python files.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(tegula_python NB_SUPPRESS_WARNINGS
  arguments.cpp entrywise.cpp gil.cpp module.cpp stacks.cpp streams.cpp generated/routines.cpp)
target_compile_options(nanobind-static PRIVATE -w)  # our warnings are for our code
tegula_set_up_target(tegula_python)
set_target_properties(tegula_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(tegula_python PRIVATE Tegula::tegula)

execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import importlib.util as u; print(u.find_spec('jaxlib').submodule_search_locations[0])"
  OUTPUT_VARIABLE jaxlib OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(EXISTS "${jaxlib}/include/xla/ffi/api/c_api.h")
  target_sources(tegula_python PRIVATE jax_call.cpp jax_handlers.cpp)
  target_include_directories(tegula_python SYSTEM PRIVATE "${jaxlib}/include")
  target_compile_definitions(tegula_python PRIVATE TEGULA_WITH_JAX=1)
else()
  message(WARNING "jaxlib is not installed, so the Python package will refuse JAX's arrays")
endif()

# A wheel has no symbolic links, so each library goes in once, under the name that the loader asks for.
set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS tegula_python LIBRARY DESTINATION tegula ${in_wheel})
install(PROGRAMS $<TARGET_FILE:tegula> RENAME $<TARGET_SONAME_FILE_NAME:tegula> DESTINATION tegula ${in_wheel})
install(TARGETS tegula_blas_module LIBRARY DESTINATION tegula ${in_wheel})
if(NOT TEGULA_SYSTEM_STARPU)
  install(PROGRAMS "${starpu_library}" DESTINATION tegula ${in_wheel})
  install(FILES ${starpu_notices} DESTINATION tegula/starpu ${in_wheel})
endif()
