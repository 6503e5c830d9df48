#include "src/cli/io/table_layout.hpp"

#include <algorithm>

#include "src/cli/io/table_numbers.hpp"
#include "src/cli/io/text_fields.hpp"

namespace tegula::cli {
namespace {

using Row = SavedRow;

bool has_number(const Row& row) { return std::any_of(row.cells.begin(), row.cells.end(), is_number); }

Index margin_of(const Row& row) {
  return std::find_if(row.cells.begin(), row.cells.end(), [](const auto& cell) { return !cell.empty(); }) -
         row.cells.begin();
}

/// A title or a header. A row of data has at most one name, which is its label.
bool is_text(const Row& row) {
  const auto names = std::count_if(row.cells.begin(), row.cells.end(), is_name);
  if (names == 0) return row.cells.back().starts_with("---") && !has_number(row);  // a rule under the names
  return !has_number(row) || (names > 1 && is_name(row.cells[margin_of(row)]));
}

class Judge {
 public:
  Judge(InputFile& file, const TableOptions& options)
      : options_(options),
        separator_(find_separator(file, options.decimal_comma == true)),
        rows_(file, separator_) {}

  TableLayout layout() {
    read_top();
    TableLayout layout;
    layout.separator = separator_;
    layout.margin = remove_margin();
    if (second_ && names_columns_by_numbers()) {
      header_ = std::exchange(first_, *std::exchange(second_, std::nullopt));
      ++text_rows_;
    }
    refuse_damaged_first_row();
    refuse_empty_column();
    layout.labels = labels();
    layout.text_rows = text_rows_;
    layout.header = std::move(header_);
    layout.first = std::move(first_);
    if (layout.cols() < 1) rows_.fail(layout.first.line, "the row has a label, but no numbers");
    return layout;
  }

 private:
  void read_top() {
    constexpr Index most_text_rows = 100;
    Row top;
    while (text_rows_ <= most_text_rows && rows_.next()) {
      first_ = Row(rows_);
      if (top.cells.empty()) top = first_;
      if (!is_text(first_)) {
        if (rows_.next()) second_.emplace(rows_);
        return;
      }
      if (options_.header == false) {
        rows_.fail(first_.line, "the row has text, but --header no says that it is data");
      }
      if (has_number(first_)) mixed_.emplace_back(first_.line, first_.cells.size());
      header_ = std::move(first_);
      ++text_rows_;
    }
    if (top.cells.empty()) rows_.fail(std::max<Index>(1, rows_.line()), "the file holds no numbers");
    const auto name = std::find_if(header_.cells.rbegin(), header_.cells.rend(), is_name);
    rows_.fail(header_.line,
               "{} is not a number, and no row up to here is one of numbers; a table may have one "
               "column of labels, which is its first",
               quote(name != header_.cells.rend() ? *name : header_.cells.back()));
  }

  Index remove_margin() {
    const Index margin = std::min(
        {margin_of(first_), second_ ? margin_of(*second_) : margin_of(first_), std::ssize(first_.cells) - 1});
    for (Row* row : {&header_, &first_, second_ ? &*second_ : nullptr}) {
      if (row != nullptr)
        row->cells.erase(row->cells.begin(), row->cells.begin() + std::min(margin, margin_of(*row)));
    }
    return margin;
  }

  bool header_fits() const { return text_rows_ > 0 && header_.cells.size() == first_.cells.size(); }

  /// Whether the first row that is not text is a header all the same.
  bool names_columns_by_numbers() const {
    if (options_.header)
      return *options_.header && header_.cells.size() < first_.cells.size() && !header_lacks_corner();
    if (header_fits()) return false;
    const std::vector<std::string>& cells = first_.cells;
    // pandas and R number unnamed columns, and leave the corner above the row labels empty or out.
    if (cells.size() + 1 == second_->cells.size()) return count_up(cells, 0, 0) || first_.last_is_quoted;
    if (cells.size() != second_->cells.size() || cells.size() < 2 || !cells[0].empty()) return false;
    if (count_up(cells, 1, 0) || first_.last_is_quoted || is_name(second_->cells[0]) ||
        std::any_of(cells.begin(), cells.end(), is_name))
      return true;
    rows_.fail(first_.line,
               "the first cell is empty; fill it in, or give --header yes if the row names the columns");
  }

  /// Quoted names are no title, so they stand above the last columns.
  bool header_lacks_corner() const {
    return text_rows_ > 0 && header_.cells.size() + 1 == first_.cells.size() &&
           (header_.last_is_quoted || header_.cells.size() > 1);
  }

  /// A row of names and numbers that is as wide as the data may be data with a mistake in it.
  void refuse_damaged_first_row() const {
    for (const auto& [line, width] : mixed_) {
      if (width != first_.cells.size() || options_.header) continue;
      rows_.fail(
          line,
          "the row has both text and numbers; mend it if it is data, or give --header yes if it is not");
    }
  }

  /// Among blanks, a name may have several words.
  void refuse_empty_column() const {
    if (separator_ == blanks || header_.cells.size() <= first_.cells.size()) return;
    rows_.fail(first_.line,
               "the row has {} cells, but line {} names {} columns; fill in the empty ones, or put a # "
               "before that line if it is a title",
               first_.cells.size(), header_.line, header_.cells.size());
  }

  Labels labels() const {
    if (options_.row_labels) return *options_.row_labels ? Labels::declared : Labels::none;
    if (first_.cells.size() < 2) return Labels::none;
    if (header_fits() && header_.cells[0].empty()) return Labels::declared;
    if (header_lacks_corner() && (header_.last_is_quoted || count_up(header_.cells, 0, 0)))
      return Labels::declared;
    return is_name(first_.cells[0]) ? Labels::names : Labels::none;
  }

  const TableOptions& options_;
  char separator_;
  TableRows rows_;
  Index text_rows_ = 0;
  Row header_;
  Row first_;
  std::optional<Row> second_;
  /// The line and width of each text row that has a number.
  std::vector<std::pair<Index, std::size_t>> mixed_;
};

}  // namespace

SavedRow::SavedRow(const TableRows& rows)
    : line(rows.line()),
      first_is_quoted(rows.cells().front().quoted),
      last_is_quoted(rows.cells().back().quoted) {
  for (const Cell& cell : rows.cells()) cells.emplace_back(cell.text);
}

bool count_up(const std::vector<std::string>& cells, std::size_t first, Index start) {
  for (std::size_t i = first; i < cells.size(); ++i) {
    if (!spells(cells[i], start++)) return false;
  }
  return true;
}

TableLayout find_layout(InputFile& file, const TableOptions& options) {
  return Judge(file, options).layout();
}

}  // namespace tegula::cli
