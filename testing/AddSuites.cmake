# CTest reads this file, not CMake.

# Adds the test LABEL.SUITE for each suite of a GoogleTest program. A process for each single test would spend
# more time in loading CUDA's libraries than most tests take.
function(add_suites label program shared_dir)
  execute_process(COMMAND "${program}" --gtest_list_tests OUTPUT_VARIABLE listing RESULT_VARIABLE status)
  if(NOT status EQUAL 0) # the program is not built or does not start, which must count as a failure
    add_test(${label} "${program}" --gtest_list_tests)
    set_tests_properties(${label} PROPERTIES LABELS ${label})
    return()
  endif()

  string(REGEX MATCHALL "\n[A-Za-z0-9_/]+\\." suites "\n${listing}")
  foreach(suite IN LISTS suites)
    string(REGEX MATCH "[^\n.]+" suite "${suite}")
    set(name ${label}.${suite})
    add_test(${name} "${program}" --gtest_filter=${suite}.*)
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 1800
      ENVIRONMENT "TEGULA_SHARED_DIR=${shared_dir}"
      SKIP_REGULAR_EXPRESSION " PASSED  . 0 tests.\n(.  SKIPPED [^\n]*\n)+$")
    if(label STREQUAL "runtime") # these watch the cores and the GPUs' memory, so no other may run beside them
      set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
    else() # OpenBLAS's idle threads sleep at once, rather than spin on cores that another test could use
      set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION OPENBLAS_THREAD_TIMEOUT=set:10)
    endif()
  endforeach()
endfunction()
