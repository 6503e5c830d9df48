# Turns the page of .html traces into generated/trace_page.hpp, so that the library needs no file beside it.

function(tegula_embed_trace_page)
  set(page "${PROJECT_SOURCE_DIR}/src/runtime/trace/page.html")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}")
  file(READ "${page}" digits HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${digits}")
  string(REPLACE "'\\x0a'," "'\\x0a',\n" characters "${characters}")
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/trace_page.hpp" @ONLY CONTENT
"// Made by cmake/TracePage.cmake from src/runtime/trace/page.html.
#pragma once

namespace tegula::runtime {
inline constexpr char trace_page[] = {
@characters@};
}
")
endfunction()

tegula_embed_trace_page()
