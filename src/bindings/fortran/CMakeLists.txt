# A compiled module serves only the compiler that made it, so its source is installed too.
set(source "${PROJECT_BINARY_DIR}/include/tegula.f90")
configure_file(generated/tegula.f90 "${source}" @ONLY) # fills in the version
install(FILES "${source}" TYPE INCLUDE)

if(TEGULA_BUILD_FORTRAN)
  add_library(tegula_fortran SHARED "${source}")
  add_library(Tegula::fortran ALIAS tegula_fortran)
  set_target_properties(tegula_fortran PROPERTIES
    EXPORT_NAME fortran
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_include_directories(tegula_fortran INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>")
  target_link_libraries(tegula_fortran PUBLIC Tegula::tegula)
  install(TARGETS tegula_fortran EXPORT Tegula)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/tegula.mod" TYPE INCLUDE)
endif()
