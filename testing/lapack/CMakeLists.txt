function(add_preload_test name)
  add_test(NAME lapack.${name} COMMAND ${ARGN})
  set_tests_properties(lapack.${name} PROPERTIES LABELS "lapack;preload" TIMEOUT 1200 SKIP_RETURN_CODE 77)
endfunction()

foreach(suite slin dlin clin zlin ds zc ssep dsep csep zsep ssg dsg csg zsg
    sqr dqr cqr zqr sls dls cls zls ssvd dsvd csvd zsvd)
  add_preload_test(${suite} bash "${CMAKE_CURRENT_SOURCE_DIR}/suite.sh" $<TARGET_FILE:tegula_lapack> ${suite})
  # Tasks this small run several times faster on one worker, so only some suites use them all.
  if(NOT suite MATCHES "^(dlin|dsep|zc)$")
    set_tests_properties(lapack.${suite} PROPERTIES ENVIRONMENT TEGULA_CPUS=1)
  endif()
endforeach()

# The system's NumPy calls the system's LAPACK. PyPI's has its own, under other names.
add_preload_test(numpy bash -c [[
  /usr/bin/python3 -c 'import numpy, pytest, scipy' || exit 77
  DROP_IN=$1 /usr/bin/python3 -B -m pytest -q -p no:cacheprovider "$0"
]] "${CMAKE_CURRENT_SOURCE_DIR}/test_preloaded.py" $<TARGET_FILE:tegula_lapack>)
