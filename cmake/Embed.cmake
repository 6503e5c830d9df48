# Turns text files into a header, so that the library needs no file beside it.

# generated/NAME.hpp gets the array tegula::NAME, with the files end to end and no terminating zero.
function(tegula_embed name)
  set(digits)
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${file}")
    file(READ "${PROJECT_SOURCE_DIR}/${file}" own HEX)
    string(APPEND digits "${own}")
  endforeach()
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${digits}")
  string(REPLACE "'\\x0a'," "'\\x0a',\n" characters "${characters}")
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/${name}.hpp" @ONLY CONTENT
"// Made by cmake/Embed.cmake.
#pragma once

namespace tegula {
inline constexpr char @name@[] = {
@characters@};
}
")
endfunction()
