// The lines of a table, split into cells.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/cli/io/input_file.hpp"

namespace tegula::cli {

struct Cell {
  std::string_view text;  ///< without its quotes and the blanks around it
  bool quoted = false;
};

/// The separator that stands for any run of blanks.
inline constexpr char blanks = ' ';

/// The separator with which most of the first lines fall into numbers. It takes nothing from the file.
char find_separator(InputFile& file, bool decimal_comma);

/// Goes through the rows that hold anything but comments and empty cells, from the start of the file.
class TableRows {
 public:
  TableRows(InputFile& file, char separator);

  bool next();
  /// Without the empty cells at the end of the row. They are valid until the next call.
  const std::vector<Cell>& cells() const { return cells_; }
  Index line() const { return file_.line_number(); }

  template <class... Args>
  [[noreturn]] void fail(Index line, fmt::format_string<Args...> format, Args&&... args) const {
    throw BadInput("{}:{}: {}", file_.name(), line, fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  void check_comment(std::string_view line);
  void expand_repeats();

  InputFile& file_;
  char separator_;
  std::size_t longest_line_;
  std::string joined_;  ///< a row with line breaks inside quotes
  std::vector<Cell> cells_;
  int octave_variables_ = 0;
};

}  // namespace tegula::cli
