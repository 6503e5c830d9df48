cmake_minimum_required(VERSION 3.22)
project(OneLanguage LANGUAGES ${LANGUAGE})
find_package(Tegula 0.1 REQUIRED)

add_executable(app ${SOURCE})
target_link_libraries(app PRIVATE ${LIBRARIES})
if(LANGUAGE STREQUAL Fortran)
  target_sources(app PRIVATE ${TEGULA_FORTRAN_SOURCE})
endif()
