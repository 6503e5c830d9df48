# The extension tegula._core. The component `python` is what a wheel holds beside the Python files.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# The part of nanobind that depends on Python's version is then a package of its own, so one wheel serves all.
nanobind_add_module(tegula_python NB_SUPPRESS_WARNINGS BACKEND_MODULE nanobind_backend
  arguments.cpp entrywise.cpp gil.cpp module.cpp stacks.cpp streams.cpp generated/routines.cpp)
tegula_set_up_target(tegula_python)
set_target_properties(tegula_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(tegula_python PRIVATE Tegula::tegula)

execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import importlib.util as u; print(u.find_spec('jaxlib').submodule_search_locations[0])"
  OUTPUT_VARIABLE jaxlib OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(EXISTS "${jaxlib}/include/xla/ffi/api/c_api.h")
  target_sources(tegula_python PRIVATE jax_call.cpp jax_handlers.cpp)
  # Under -Wpedantic, GCC refuses that header, which names members as their types.
  set_source_files_properties(jax_call.cpp jax_handlers.cpp PROPERTIES COMPILE_OPTIONS -Wno-pedantic)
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
if(TEGULA_BUILD_LAPACK)
  install(PROGRAMS $<TARGET_FILE:tegula_lapack> RENAME $<TARGET_SONAME_FILE_NAME:tegula_lapack>
    DESTINATION tegula ${in_wheel})
endif()
if(TEGULA_BUILD_CLI)
  install(PROGRAMS $<TARGET_FILE:tegula_cli> RENAME tegula-command DESTINATION tegula ${in_wheel})
  install(PROGRAMS $<TARGET_FILE:tegula_launcher> RENAME tegula DESTINATION "${SKBUILD_SCRIPTS_DIR}" ${in_wheel})
endif()

# src/imports finds NVIDIA's wheels in any site-packages. This also serves after pip install --target.
foreach(target tegula tegula_cli)
  if(TEGULA_WITH_CUDA AND TARGET ${target})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib)
  endif()
endforeach()
