# Finds the pinned source of StarPU. Debian's tarball is the release without a few files that we do not use.

include("${CMAKE_CURRENT_LIST_DIR}/Fetch.cmake")

set(starpu_version 1.4.7)

macro(tegula_fetch_starpu result)
  tegula_fetch(${result} NAME "StarPU ${starpu_version}" OPTION TEGULA_STARPU_TARBALL
    FILE "${PROJECT_BINARY_DIR}/starpu/starpu-${starpu_version}.tar.gz" PACKAGE starpu
    URL https://files.inria.fr/starpu/starpu-${starpu_version}/starpu-${starpu_version}.tar.gz
    CHECKSUMS 1eb3df551089153fe6e0b172ad95118434b4a81ea9eaa5a2c38725d0db53b13e # the release
      3e310ee8742307fec981ca0d83f14a974507f47f5ba589041c9aaf6d0b93b250 # Debian's
    ALTERNATIVE "pass -DTEGULA_SYSTEM_STARPU=ON to use an installed StarPU 1.4")
endmacro()
