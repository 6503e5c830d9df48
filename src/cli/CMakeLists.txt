tegula_find_package(CLI11 libcli11-dev TEGULA_BUILD_CLI)
tegula_find_package(fmt libfmt-dev TEGULA_BUILD_CLI)
tegula_find_package(nlohmann_json nlohmann-json3-dev TEGULA_BUILD_CLI)
find_package(LibArchive 3.4 QUIET)
if(NOT LibArchive_FOUND)
  message(FATAL_ERROR "libarchive 3.4 or later was not found. Install it (Debian: libarchive-dev), add its prefix "
    "to CMAKE_PREFIX_PATH, or configure with -DTEGULA_BUILD_CLI=OFF.")
endif()

# All of the command but main(), so that tests can link it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(REMOVE_ITEM sources main.cpp)
add_library(tegula_cli_core STATIC ${sources})
tegula_set_up_target(tegula_cli_core)
# These are mostly CLI11's parser, which takes long to optimize and runs once.
list(FILTER sources INCLUDE REGEX "(app|command)\\.cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
# fmt's soname changes with each release; its headers alone keep the installed command portable.
target_link_libraries(tegula_cli_core PUBLIC
  Tegula::tegula CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json tegula_lapacke
  LibArchive::LibArchive Threads::Threads)

add_executable(tegula_cli main.cpp)
tegula_set_up_target(tegula_cli)
set_target_properties(tegula_cli PROPERTIES OUTPUT_NAME tegula)
target_link_libraries(tegula_cli PRIVATE tegula_cli_core)
install(TARGETS tegula_cli)
