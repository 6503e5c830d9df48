# Gets the pinned source of a dependency.

function(tegula_is_pinned file checksums result)
  set(${result} FALSE PARENT_SCOPE)
  if(EXISTS "${file}" AND NOT IS_DIRECTORY "${file}")
    file(SHA256 "${file}" checksum)
    if(checksum IN_LIST checksums)
      set(${result} TRUE PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Asks the machine's own Debian mirror. With lists of its own, apt needs no root and changes nothing.
function(tegula_fetch_with_apt package file log)
  find_program(TEGULA_APT_GET apt-get)
  if(NOT TEGULA_APT_GET)
    set(${log} "there is no apt-get" PARENT_SCOPE)
    return()
  endif()
  # The sources as configured, which unlike the lists are there before the first `apt-get update`.
  execute_process(
    COMMAND "${TEGULA_APT_GET}" indextargets --no-release-info --format "$(REPO_URI) $(RELEASE)"
      "Identifier: Packages" "Component: main"
    OUTPUT_VARIABLE sources ERROR_QUIET)
  string(REGEX MATCHALL "[^\n]+ (bullseye|bookworm|trixie|forky|sid|[a-z]*stable|testing)\n"
    sources "${sources}")
  list(TRANSFORM sources REPLACE " [a-z]+\n$" "" OUTPUT_VARIABLE mirrors)
  list(REMOVE_DUPLICATES mirrors)

  set(output "apt has no Debian mirror")
  set(dir "${file}.apt")
  set(apt "${TEGULA_APT_GET}" -qq -o "Dir::Etc::SourceList=${dir}/debian.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=${dir}/lists" -o "Dir::Cache=${dir}" -o Acquire::http::Timeout=30)
  foreach(mirror IN LISTS mirrors)
    file(MAKE_DIRECTORY "${dir}/lists/partial")
    file(WRITE "${dir}/debian.list" "deb-src ${mirror} trixie main\n")
    execute_process(COMMAND ${apt} update OUTPUT_QUIET ERROR_VARIABLE output)
    execute_process(COMMAND ${apt} source --download-only --tar-only ${package}
      WORKING_DIRECTORY "${dir}" OUTPUT_QUIET ERROR_VARIABLE error)
    string(APPEND output "${error}")
    file(GLOB fetched "${dir}/*.orig.tar.gz")
    if(fetched)
      file(RENAME "${fetched}" "${file}")
      break()
    endif()
  endforeach()
  file(REMOVE_RECURSE "${dir}")
  string(STRIP "${output}" output)
  set(${log} "${output}" PARENT_SCOPE)
endfunction()

# Sets `result` to a tarball of NAME that has one of the CHECKSUMS: the one that the variable OPTION names, or
# else FILE, which it gets from Debian's source PACKAGE or from URL. If all fails it stops, and also suggests
# the ALTERNATIVE.
function(tegula_fetch result)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;OPTION;FILE;PACKAGE;URL;ALTERNATIVE" CHECKSUMS)
  if(${arg_OPTION})
    set(file "${${arg_OPTION}}")
    if(NOT EXISTS "${file}")
      message(FATAL_ERROR "${arg_OPTION} names ${file}, which does not exist.")
    endif()
    tegula_is_pinned("${file}" "${arg_CHECKSUMS}" pinned)
    if(NOT pinned)
      message(FATAL_ERROR
        "${file} does not have the checksum of ${arg_NAME}. Get ${arg_URL}, or ${arg_ALTERNATIVE}.")
    endif()
    set(${result} "${file}" PARENT_SCOPE)
    return()
  endif()

  set(file "${arg_FILE}")
  tegula_is_pinned("${file}" "${arg_CHECKSUMS}" pinned)
  if(NOT pinned)
    message(STATUS "Tegula: fetching ${arg_NAME}")
    tegula_fetch_with_apt(${arg_PACKAGE} "${file}" apt_log)
    tegula_is_pinned("${file}" "${arg_CHECKSUMS}" pinned)
  endif()
  if(NOT pinned)
    file(DOWNLOAD ${arg_URL} "${file}" STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30)
    tegula_is_pinned("${file}" "${arg_CHECKSUMS}" pinned)
  endif()
  if(NOT pinned)
    list(GET status 1 download_log)
    string(REPLACE "\"No error\"" "the checksum is wrong" download_log "${download_log}")
    string(REPLACE "\n" "\n    " apt_log "${apt_log}")
    message(FATAL_ERROR "${arg_NAME} could not be fetched.\n"
      "  Through apt: ${apt_log}\n"
      "  From ${arg_URL}: ${download_log}\n"
      "Download that file elsewhere and pass -D${arg_OPTION}=FILE, or ${arg_ALTERNATIVE}.")
  endif()
  set(${result} "${file}" PARENT_SCOPE)
endfunction()
