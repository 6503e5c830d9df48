# Defines nlohmann_json::nlohmann_json, with which the library writes traces. It is only headers. If they are
# not installed, they are fetched as StarPU is.

set(TEGULA_JSON_TARBALL "" CACHE FILEPATH "nlohmann-json's source, if it is neither installed nor to be downloaded")
if(NOT TARGET nlohmann_json::nlohmann_json) # an enclosing project may have its own
  find_package(nlohmann_json 3.10 CONFIG QUIET)
endif()
if(TARGET nlohmann_json::nlohmann_json)
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/Fetch.cmake")
set(json_version 3.11.3)
set(json_dir "${PROJECT_BINARY_DIR}/json")
tegula_fetch(json_tarball NAME "nlohmann-json ${json_version}" OPTION TEGULA_JSON_TARBALL
  FILE "${json_dir}/json-${json_version}.tar.gz" PACKAGE nlohmann-json3
  URL https://github.com/nlohmann/json/archive/refs/tags/v${json_version}.tar.gz
  CHECKSUMS 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406
  ALTERNATIVE "install it (Debian: nlohmann-json3-dev)")
file(ARCHIVE_EXTRACT INPUT "${json_tarball}" DESTINATION "${json_dir}" PATTERNS json-${json_version}/single_include)
add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
target_include_directories(nlohmann_json::nlohmann_json INTERFACE "${json_dir}/json-${json_version}/single_include")
