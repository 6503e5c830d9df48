#pragma once

#include "src/cli/io/table_layout.hpp"

namespace tegula::cli {

/// What only the whole of a table tells.
struct TableSurvey {
  Index rows = 0;
  bool complex = false;
  bool decimal_comma = false;
};

/// Goes through all rows, and keeps none. Throws BadInput if one is malformed, if the table can be taken in
/// two ways that `options` do not decide between, or as soon as it outgrows the memory.
TableSurvey survey_table(InputFile& file, const TableLayout& layout, const TableOptions& options);

}  // namespace tegula::cli
