# Fortran has no templates, so CMake writes the module out: one plain file, which any compiler can take.

# Appends FILE to the variable, with its @names@ filled in.
function(expand variable file)
  file(READ ${file} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  string(CONFIGURE "${text}" text @ONLY)
  set(${variable} "${${variable}}\n${text}" PARENT_SCOPE)
endfunction()

set(c_functions "")
set(procedures "")
expand(c_functions c_functions.f90)
expand(procedures runtime.f90)
expand(procedures views.f90)

set(letters s d c z)
set(types "real(c_float)" "real(c_double)" "complex(c_float_complex)" "complex(c_double_complex)")
set(codes float double complex_float complex_double)
set(reals c_float c_double c_float c_double)
set(singles "" "real(c_float)" "" "complex(c_float_complex)")
set(ranks 1 2)
set(shapes "(:)" "(:, :)")
foreach(p T code real single IN ZIP_LISTS letters types codes reals singles)
  expand(procedures arrays.f90.in)
  foreach(rank shape IN ZIP_LISTS ranks shapes)
    expand(procedures any_rank.f90.in)
    if(single)
      expand(procedures mixed.f90.in)
    endif()
  endforeach()
endforeach()

# Each function NAME__X is a specific of the public generic tegula_NAME.
string(REGEX MATCHALL "function [a-z0-9_]+__[a-z0-9_]+" specifics "${c_functions}${procedures}")
list(TRANSFORM specifics REPLACE "function " "")
list(TRANSFORM specifics REPLACE "__.*" "" OUTPUT_VARIABLE names)
list(REMOVE_DUPLICATES names)
set(generics "")
foreach(name IN LISTS names)
  set(members ${specifics})
  list(FILTER members INCLUDE REGEX "^${name}__")
  list(JOIN members "\n    procedure " members)
  string(APPEND generics
    "\n  public :: tegula_${name}\n  interface tegula_${name}\n    procedure ${members}\n  end interface\n")
endforeach()

set(source "${PROJECT_BINARY_DIR}/include/tegula.f90")
configure_file(tegula.f90.in "${source}" @ONLY)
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
