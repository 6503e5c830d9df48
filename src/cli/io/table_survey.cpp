#include "src/cli/io/table_survey.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "src/cli/io/table_numbers.hpp"
#include "src/cli/io/text_fields.hpp"
#include "src/cli/support/memory.hpp"
#include "src/cli/support/numbers.hpp"

namespace tegula::cli {
namespace {

constexpr auto none = std::string_view::npos;

bool is_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) { return c >= '0' && c <= '9'; });
}

bool is_whole(std::string_view text) { return is_digits(text.substr(text.starts_with('-') ? 1 : 0)); }

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), lowercase(text)) != words.end();
}

/// The first cell of some kind.
struct Witness {
  Index line = 0;
  std::string text;

  void note(Index at, std::string_view cell) {
    if (line == 0) *this = {at, std::string(cell)};
  }
  explicit operator bool() const { return line != 0; }
};

class Surveyor {
 public:
  Surveyor(InputFile& file, const TableLayout& layout, const TableOptions& options)
      : layout_(layout), options_(options), rows_(file, layout.separator) {}

  TableSurvey survey() {
    const double most_entries = available_bytes() / sizeof(double);
    for (Index i = 0; i < layout_.text_rows; ++i) rows_.next();
    while (rows_.next()) {
      check_shape();
      const std::vector<Cell>& cells = rows_.cells();
      for (Index j = layout_.skipped(); j < std::ssize(cells); ++j) inspect(cells[j].text, j);
      follow_patterns();
      if (static_cast<double>(++found_.rows * layout_.cols()) > most_entries) {
        rows_.fail(rows_.line(), "the table up to here needs more than the {} of memory that is available",
                   format_bytes(most_entries * sizeof(double)));
      }
    }
    if (pair_ && unpaired_) {
      rows_.fail(pair_.line,
                 "{} would be complex, but {} on line {} is no such pair; write a negative number with "
                 "a minus sign, or every entry as (re,im)",
                 quote(pair_.text), quote(unpaired_.text), unpaired_.line);
    }
    found_.decimal_comma = options_.decimal_comma ? *options_.decimal_comma : has_decimal_comma();
    if (!options_.header) doubt_header();
    if (!options_.row_labels) doubt_index();
    refuse_totals();
    return found_;
  }

 private:
  void check_shape() const {
    const std::vector<Cell>& cells = rows_.cells();
    const Index expected = layout_.skipped() + layout_.cols();
    if (std::ssize(cells) != expected) {
      rows_.fail(rows_.line(), "the row {} has {} cell{}, but line {} has {}; {}",
                 quote({cells.front().text.data(), cells.back().text.data() + cells.back().text.size()}),
                 cells.size(), cells.size() == 1 ? "" : "s", layout_.first.line, expected,
                 "each row needs all its entries on one line, and other text a # before it");
    }
    for (Index j = 0; j < layout_.margin; ++j) {
      if (cells[j].text.empty()) continue;
      rows_.fail(layout_.first.line, "column {} is empty, but not on line {}; write 0 if that is meant",
                 j + 1, rows_.line());
    }
    if (layout_.labels == Labels::names && is_number(cells[layout_.margin].text)) {
      rows_.fail(layout_.first.line,
                 "{} is not a number, but {} below it is; mend it, or give --row-labels yes if the "
                 "first column names the rows, or --header yes if this row names the columns",
                 quote(layout_.first.cells[0]), quote(cells[layout_.margin].text));
    }
  }

  [[noreturn]] void refuse_cell(std::string_view text, Index column) const {
    if (text.empty()) rows_.fail(rows_.line(), "column {} is empty; write 0 if that is meant", column + 1);
    const char* advice = "";
    if (text.starts_with("**")) {
      advice = "; Fortran writes that where the format is too narrow";
    } else if (is_missing(text)) {
      advice = "; a matrix can have no missing values";
    } else if (found_.rows == 0 && layout_.text_rows == 0) {
      advice = "; give --header yes if this row names the columns";
    }
    const bool may_be_label = column == layout_.margin && layout_.cols() > 1 && !is_missing(text);
    rows_.fail(rows_.line(), "{} in column {} is not a number{}{}", quote(text), column + 1, advice,
               may_be_label ? "; give --row-labels yes if this column names the rows" : "");
  }

  void inspect(std::string_view text, Index column) {
    const bool has_comma = text.find(',') != none;
    const bool has_point = text.find('.') != none;
    const auto with_point = options_.decimal_comma == true ? std::nullopt : parse_cell(text, false);
    std::optional<CellValue> with_comma;
    if (options_.decimal_comma.value_or(!with_point || has_comma || (has_point && !point_))) {
      with_comma = parse_cell(text, true);
    }
    if (!with_point && !with_comma) refuse_cell(text, column);

    const CellValue& cell = with_point ? *with_point : *with_comma;
    if (!is_finite(cell.value)) {
      rows_.fail(rows_.line(), "{} in column {} is not finite in double precision", quote(text), column + 1);
    }
    found_.complex = found_.complex || cell.complex;
    (cell.pair ? pair_ : unpaired_).note(rows_.line(), text);
    if (has_comma || has_point) {
      Witness& both = has_comma ? either_with_comma_ : either_with_point_;
      (!with_comma ? point_ : !with_point ? comma_ : both).note(rows_.line(), text);
    }
    if (whole_ && !is_whole(text)) whole_ = false;
  }

  /// Keeps track of whether all rows so far have the shapes that the doubts below are about.
  void follow_patterns() {
    const std::vector<Cell>& cells = rows_.cells();
    const Cell& first = cells[layout_.margin];
    for (const Index start : {0, 1})
      counts_from_[start] = counts_from_[start] && spells(first.text, start + found_.rows);
    if (found_.rows > 0 && is_whole(first.text)) whole_below_first_ = true;
    split_decimals_ = split_decimals_ && whole_ && is_digits(cells.back().text);
    if (split_decimals_ &&
        (cells.back().text.size() > 2 || (cells.back().text.size() == 2 && cells.back().text[0] == '0'))) {
      long_fraction_ = true;
    }
    indexed_ = indexed_ && cells.size() > 2 && is_digits(cells[0].text) && is_digits(cells[1].text);
    if (layout_.labels != Labels::none) last_label_ = {rows_.line(), std::string(first.text)};
  }

  bool has_decimal_comma() const {
    if (point_ && comma_) {
      rows_.fail(comma_.line,
                 "{} has a decimal comma, but {} on line {} has a point; use one of them throughout",
                 quote(comma_.text), quote(point_.text), point_.line);
    }
    if (point_ || comma_) return static_cast<bool>(comma_);
    // Where semicolons part the cells, a point often parts thousands.
    if (const Witness& either =
            either_with_comma_ || layout_.separator != ';' ? either_with_comma_ : either_with_point_) {
      rows_.fail(either.line,
                 "the mark in {} may be a decimal one or part thousands; give --decimal comma or "
                 "--decimal point",
                 quote(either.text));
    }
    const bool small_square = found_.rows == 2 && !long_fraction_;
    if (layout_.separator == ',' && layout_.margin == 0 && layout_.first.cells.size() == 2 &&
        layout_.labels == Labels::none && split_decimals_ && !small_square &&
        layout_.header.cells.size() != 2 && !layout_.first.last_is_quoted) {
      rows_.fail(layout_.first.line,
                 "'{},{}' may be two numbers or one with a decimal comma; give --decimal point or "
                 "--decimal comma",
                 layout_.first.cells[0], layout_.first.cells[1]);
    }
    return false;
  }

  void doubt_header() const {
    const std::vector<std::string>& cells = layout_.first.cells;
    if (layout_.text_rows > 0 && layout_.header.cells.size() == cells.size()) return;
    if (found_.rows < 2) return;
    if (layout_.separator == blanks && indexed_ && found_.rows > 3 && cells.size() <= 4 &&
        spells(cells[2], found_.rows - 1)) {
      rows_.fail(layout_.first.line,
                 "this looks like the sizes of a Matrix Market file; put its banner above, or give "
                 "--header no if the row is data");
    }
    const std::size_t first = layout_.labels == Labels::none ? 0 : 1;
    bool numbered = false;
    if (cells.size() == 1) {
      numbered = cells[0] == "0" && !whole_below_first_;
    } else {
      const bool plain_square =
          found_.rows == layout_.cols() && (found_.rows == 2 || (layout_.separator == blanks && whole_));
      const bool one_row_too_many = found_.rows == layout_.cols() + 1 && layout_.cols() > 1 && !whole_;
      numbered =
          (count_up(cells, first, 0) && !plain_square) || (count_up(cells, first, 1) && one_row_too_many);
      const Index year = parse_integer(cells[first]).value_or(0);
      numbered =
          numbered || (year >= 1800 && year <= 2200 && layout_.cols() > 1 && count_up(cells, first, year));
    }
    if (numbered) {
      rows_.fail(layout_.first.line,
                 "the row, from {} on, may number the columns; give --header yes if it does, or --header no "
                 "if it is data",
                 quote(cells[first]));
    }
  }

  void doubt_index() const {
    if (layout_.labels != Labels::none || layout_.cols() < 2) return;
    const std::vector<std::string>& names = layout_.header.cells;
    const bool named = std::ssize(names) == layout_.cols();
    const bool counts = found_.rows > 1 && (counts_from_[0] || counts_from_[1]);
    const bool one_column_too_many = layout_.cols() == found_.rows + 1;
    bool doubtful = false;
    if (named) {
      doubtful = is_one_of(names[0], {"id", "index", "idx", "row", "no", "no.", "nr", "unnamed: 0"}) ||
                 (counts && ((one_column_too_many && found_.rows > 2) || names[1] == "0"));
    } else if (counts) {
      const bool lacks_name = std::ssize(names) + 1 == layout_.cols();
      const bool quoted = layout_.first.first_is_quoted && !layout_.first.last_is_quoted;
      doubtful =
          lacks_name || quoted || (counts_from_[0] && found_.rows > 2) || (one_column_too_many && !whole_);
    }
    if (doubtful) {
      rows_.fail(layout_.first.line,
                 "the first column, from {} on, may number the rows; give --row-labels yes if it "
                 "does, or --row-labels no if it is data",
                 quote(layout_.first.cells[0]));
    }
  }

  void refuse_totals() const {
    const auto is_total = [](std::string_view text) {
      return is_one_of(text, {"total", "totals", "grand total", "sum"});
    };
    if (is_total(last_label_.text)) {
      rows_.fail(last_label_.line,
                 "the row {} seems to sum the others; delete it, or rename it if it is data",
                 quote(last_label_.text));
    }
  }

  const TableLayout& layout_;
  const TableOptions& options_;
  TableRows rows_;
  TableSurvey found_;

  Witness point_;  ///< a number only if the point is the decimal mark
  Witness comma_;
  Witness either_with_point_;  ///< a number with either decimal mark, such as 1.234
  Witness either_with_comma_;
  Witness pair_;
  Witness unpaired_;
  Witness last_label_;

  bool whole_ = true;               ///< every entry is a whole number in plain digits
  bool whole_below_first_ = false;  ///< some entry of the first column is, below the first row
  std::array<bool, 2> counts_from_ = {true, true};  ///< the first column counts up from 0, or from 1
  bool split_decimals_ = true;  ///< each last cell could be the digits after a decimal comma
  bool long_fraction_ = false;  ///< one of those is like the ends of 1,234 and 1,05
  bool indexed_ = true;         ///< each row begins with two indices
};

}  // namespace

TableSurvey survey_table(InputFile& file, const TableLayout& layout, const TableOptions& options) {
  return Surveyor(file, layout, options).survey();
}

}  // namespace tegula::cli
