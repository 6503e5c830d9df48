# Finds the pinned source of StarPU. Debian's tarball is the release without a few files that we do not use.

set(starpu_version 1.4.7)
set(starpu_release_url https://files.inria.fr/starpu/starpu-${starpu_version}/starpu-${starpu_version}.tar.gz)
set(starpu_checksums
  1eb3df551089153fe6e0b172ad95118434b4a81ea9eaa5a2c38725d0db53b13e  # the release
  3e310ee8742307fec981ca0d83f14a974507f47f5ba589041c9aaf6d0b93b250) # Debian's

function(tegula_is_pinned_starpu file result)
  set(${result} FALSE PARENT_SCOPE)
  if(EXISTS "${file}" AND NOT IS_DIRECTORY "${file}")
    file(SHA256 "${file}" checksum)
    if(checksum IN_LIST starpu_checksums)
      set(${result} TRUE PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Asks the machine's own Debian mirror. With lists of its own, apt needs no root and changes nothing.
function(tegula_fetch_starpu_with_apt file log)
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
  set(apt "${TEGULA_APT_GET}" -qq -o "Dir::Etc::SourceList=${dir}/starpu.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=${dir}/lists" -o "Dir::Cache=${dir}" -o Acquire::http::Timeout=30)
  foreach(mirror IN LISTS mirrors)
    file(MAKE_DIRECTORY "${dir}/lists/partial")
    file(WRITE "${dir}/starpu.list" "deb-src ${mirror} trixie main\n")
    execute_process(COMMAND ${apt} update OUTPUT_QUIET ERROR_VARIABLE output)
    execute_process(COMMAND ${apt} source --download-only --tar-only starpu
      WORKING_DIRECTORY "${dir}" OUTPUT_QUIET ERROR_VARIABLE error)
    string(APPEND output "${error}")
    if(EXISTS "${dir}/starpu_${starpu_version}+dfsg.orig.tar.gz")
      file(RENAME "${dir}/starpu_${starpu_version}+dfsg.orig.tar.gz" "${file}")
      break()
    endif()
  endforeach()
  file(REMOVE_RECURSE "${dir}")
  string(STRIP "${output}" output)
  set(${log} "${output}" PARENT_SCOPE)
endfunction()

# Sets `result` to a tarball whose checksum is right, or stops with the ways to provide one.
function(tegula_fetch_starpu result)
  if(TEGULA_STARPU_TARBALL)
    if(NOT EXISTS "${TEGULA_STARPU_TARBALL}")
      message(FATAL_ERROR "TEGULA_STARPU_TARBALL names ${TEGULA_STARPU_TARBALL}, which does not exist.")
    endif()
    tegula_is_pinned_starpu("${TEGULA_STARPU_TARBALL}" pinned)
    if(NOT pinned)
      message(FATAL_ERROR "${TEGULA_STARPU_TARBALL} does not have the checksum of StarPU ${starpu_version}. "
        "Get ${starpu_release_url}. For another 1.4, install it and pass -DTEGULA_SYSTEM_STARPU=ON.")
    endif()
    set(${result} "${TEGULA_STARPU_TARBALL}" PARENT_SCOPE)
    return()
  endif()

  set(file "${PROJECT_BINARY_DIR}/starpu/starpu-${starpu_version}.tar.gz")
  tegula_is_pinned_starpu("${file}" pinned)
  if(NOT pinned)
    message(STATUS "Tegula: fetching StarPU ${starpu_version}")
    tegula_fetch_starpu_with_apt("${file}" apt_log)
    tegula_is_pinned_starpu("${file}" pinned)
  endif()
  if(NOT pinned)
    file(DOWNLOAD ${starpu_release_url} "${file}" STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30)
    tegula_is_pinned_starpu("${file}" pinned)
  endif()
  if(NOT pinned)
    list(GET status 1 download_log)
    string(REPLACE "\"No error\"" "the checksum is wrong" download_log "${download_log}")
    string(REPLACE "\n" "\n    " apt_log "${apt_log}")
    message(FATAL_ERROR "StarPU ${starpu_version} could not be fetched.\n"
      "  Through apt: ${apt_log}\n"
      "  From ${starpu_release_url}: ${download_log}\n"
      "Download that file elsewhere and pass -DTEGULA_STARPU_TARBALL=FILE, or pass "
      "-DTEGULA_SYSTEM_STARPU=ON to use an installed StarPU 1.4.")
  endif()
  set(${result} "${file}" PARENT_SCOPE)
endfunction()
