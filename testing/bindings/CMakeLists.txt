# The generator needs Python 3.11, for tomllib.
add_test(NAME bindings.nothing_generated_is_stale COMMAND bash -c [[
  python3 -c 'import tomllib' || exit 77
  python3 -B "$0" --check
]] "${PROJECT_SOURCE_DIR}/src/bindings/generator")
add_test(NAME bindings.generator COMMAND bash -c [[
  /usr/bin/python3 -c 'import pytest, tomllib' || exit 77
  /usr/bin/python3 -B -m pytest -q -p no:cacheprovider "$0"
]] "${CMAKE_CURRENT_SOURCE_DIR}/test_generator.py")
set_tests_properties(bindings.nothing_generated_is_stale bindings.generator PROPERTIES
  LABELS bindings TIMEOUT 120 SKIP_RETURN_CODE 77)
