// Where the numbers lie in a table that may have titles, column names and row labels.
#pragma once

#include <string>
#include <vector>

#include "src/cli/io/table_options.hpp"
#include "src/cli/io/table_rows.hpp"

namespace tegula::cli {

/// A row that is kept while others are read.
struct SavedRow {
  SavedRow() = default;
  explicit SavedRow(const TableRows& rows);

  Index line = 0;
  std::vector<std::string> cells;
  bool first_is_quoted = false;
  bool last_is_quoted = false;
};

enum class Labels {
  none,
  declared,  ///< by the user or the header, so they may be anything
  names,     ///< seen in the first row, so a number in their place is an error
};

struct TableLayout {
  char separator = blanks;
  Index text_rows = 0;  ///< titles and the header
  Index margin = 0;     ///< empty columns on the left
  Labels labels = Labels::none;
  SavedRow header;  ///< the last of the text rows, without the margin
  SavedRow first;   ///< the first row of numbers, without the margin

  /// The cells before the first number of a row.
  Index skipped() const { return margin + (labels == Labels::none ? 0 : 1); }
  Index cols() const { return margin + std::ssize(first.cells) - skipped(); }
};

/// Judges by the first rows. Throws BadInput if they leave doubt, or hold no numbers.
TableLayout find_layout(InputFile& file, const TableOptions& options);

/// Whether the cells from `first` on count upward from `start`, as unnamed columns do.
bool count_up(const std::vector<std::string>& cells, std::size_t first, Index start);

}  // namespace tegula::cli
