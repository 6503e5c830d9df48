#include "src/cli/io/table_rows.hpp"

#include <algorithm>

#include "src/cli/io/table_numbers.hpp"
#include "src/cli/io/text_fields.hpp"
#include "src/cli/support/memory.hpp"

namespace tegula::cli {
namespace {

constexpr auto none = std::string_view::npos;

/// What a spreadsheet shows for a number that its column is too narrow for, with the next cell after it.
bool starts_with_hidden_number(std::string_view text) {
  const std::size_t end = text.find_first_not_of('#');
  if (end < 2 || end == none || text.find_first_of(",;\t") != end) return false;
  const std::string_view rest = text.substr(end + 1);
  const std::string_view next = trim(rest.substr(0, rest.find(text[end])));
  return is_number(next) || next.starts_with("##");
}

/// A spreadsheet's #N/A or #DIV/0! is a cell. Text pasted from Markdown has a fence around it.
bool starts_comment(std::string_view text) {
  if (text.starts_with('#'))
    return !is_missing(text.substr(0, text.find_first_of(",;| \t"))) && !starts_with_hidden_number(text);
  return text.starts_with('%') || text.starts_with("```");
}

void skip_padding(std::string_view& text, char separator) {
  while (const std::size_t length = blank_length(text)) {
    if (separator != blanks && text.front() == separator) return;
    text.remove_prefix(length);
  }
}

/// The length of the quoted cell that starts the text, in which "" stands for a quote.
std::size_t quoted_length(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != none && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at == none ? none : at + 1;
}

/// Where the cell that starts the text ends. The search begins at `at`.
std::size_t cell_end(std::string_view text, std::size_t at, char separator) {
  for (; at < text.size(); ++at) {
    const char c = text[at];
    if (c == separator || (separator == blanks && blank_length(text.substr(at)) > 0)) break;
    if (c == '#' && at > 0 && text[at - 1] == ' ' && is_number(trim(text.substr(0, at)))) break;
  }
  return at;
}

/// Returns false if the line ends inside quotes.
bool split(std::string_view line, char separator, std::vector<Cell>& cells) {
  constexpr std::size_t longest_pair = 256;
  cells.clear();
  for (skip_padding(line, separator); !line.empty(); skip_padding(line, separator)) {
    if (separator == blanks && starts_comment(line)) break;
    // Separators do not count inside quotes, nor inside Fortran's (re,im).
    std::size_t sealed = line.front() == '"' ? quoted_length(line) : 0;
    if (sealed == none) return false;
    if (line.front() == '(') sealed = line.substr(0, longest_pair).find(')') + 1;
    const std::size_t end = cell_end(line, sealed, separator);
    const std::string_view text = trim(line.substr(0, end));
    const bool quoted = line.front() == '"' && text.size() == sealed;
    cells.push_back({quoted ? trim(text.substr(1, sealed - 2)) : text, quoted});
    line.remove_prefix(end);
    if (line.starts_with('#')) break;
    if (line.starts_with(separator)) line.remove_prefix(1);
  }
  return true;
}

/// Whether the cells could be a row of data, perhaps with a label.
bool is_numeric_row(const std::vector<Cell>& cells, char separator) {
  const auto end = cells.begin() + std::min<std::ptrdiff_t>(std::ssize(cells), 64);
  const auto number = [&](const Cell& cell) {
    // Among tabs, a space is more likely to part two numbers than the digits of one.
    return is_number(cell.text) &&
           (separator != '\t' || cell.text.find(' ') == none || cell.text.find(',') != none);
  };
  const auto fits = [&](const Cell& cell) { return number(cell) || is_missing(cell.text); };
  return std::any_of(cells.begin(), end, number) && std::all_of(cells.begin() + 1, end, fits) &&
         (fits(cells[0]) || is_name(cells[0].text) || cells[0].quoted);
}

}  // namespace

char find_separator(InputFile& file, bool decimal_comma) {
  constexpr std::size_t sample_bytes = std::size_t{1} << 20;
  constexpr std::size_t sample_lines = 200;
  std::vector<std::string_view> lines;
  for (std::string_view rest = file.peek(sample_bytes); !rest.empty() && lines.size() < sample_lines;) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    if (!trim(line).empty() && !starts_comment(trim(line))) lines.push_back(line);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  // First by the rows of numbers, and without any by the lines that it parts. The earlier one wins a tie.
  char best = blanks;
  std::pair<int, bool> best_score = {0, false};
  std::vector<Cell> cells;
  for (const char separator : {';', '\t', '|', ',', blanks}) {
    if (separator == ',' && decimal_comma) continue;
    std::pair<int, bool> score = {0, false};
    for (const std::string_view line : lines) {
      if (!split(line, separator, cells) || cells.empty()) continue;
      if (cells.size() == 1 && (separator == blanks || !line.ends_with(separator))) {
        score.first += separator == blanks && is_number(cells[0].text) ? 1 : 0;
        continue;
      }
      score.first += is_numeric_row(cells, separator) ? 1 : 0;
      score.second = true;
    }
    if (score.first > best_score.first || (best_score.first == 0 && score > best_score)) {
      best = separator;
      best_score = score;
    }
  }
  return best;
}

// A line may hold a cell in each byte, and a few rows are held at once, with some 30 bytes for a cell.
TableRows::TableRows(InputFile& file, char separator)
    : file_(file),
      separator_(separator),
      longest_line_(static_cast<std::size_t>(std::clamp(available_bytes() / 256, 0x1p20, 0x1p30))) {
  file_.rewind();
}

/// Octave's `save` writes tables too, but also lists of entries and several matrices in one file.
void TableRows::check_comment(std::string_view line) {
  const bool is_type = line.starts_with("# type: ") && line.ends_with(" matrix");
  const bool is_table =
      line == "# type: matrix" || line == "# type: complex matrix" || line == "# type: float matrix";
  if ((is_type && (!is_table || ++octave_variables_ > 1)) || line.starts_with("# ndims: ")) {
    fail(this->line(),
         "at {}, this file of Octave's is not one full matrix; write that with save -ascii -double",
         quote(line));
  }
}

/// List-directed output may write 3*0.0 for three zeros.
void TableRows::expand_repeats() {
  const auto most_cells = static_cast<Index>(longest_line_);
  std::vector<Cell> expanded;
  for (const Cell& cell : cells_) {
    const std::size_t star = cell.text.find('*');
    const Index count = star == none ? 0 : parse_integer(cell.text.substr(0, star)).value_or(0);
    if (count < 1 || !is_number(cell.text.substr(star + 1))) {
      expanded.push_back(cell);
    } else if (count <= most_cells - std::ssize(expanded)) {
      expanded.insert(expanded.end(), count, {cell.text.substr(star + 1)});
    } else {
      fail(line(), "{} makes the row longer than {} entries", quote(cell.text), most_cells);
    }
  }
  cells_ = std::move(expanded);
}

bool TableRows::next() {
  constexpr int most_breaks = 16;
  while (auto text = file_.line(longest_line_)) {
    if (starts_comment(trim(*text))) {
      check_comment(trim(*text));
      continue;
    }
    const Index first_line = line();
    for (int breaks = 0; !split(*text, separator_, cells_); ++breaks) {
      if (breaks == 0) joined_ = *text;
      const auto more = file_.line(longest_line_);
      if (!more || breaks == most_breaks || joined_.size() + more->size() > longest_line_)
        fail(first_line, "a quotation mark is not closed");
      text = joined_.append("\n").append(*more);
    }
    if ((separator_ == blanks || separator_ == ',') && text->find('*') != none) expand_repeats();
    // pandas writes a missing value in a single column as "".
    if (cells_.size() == 1 && cells_[0].quoted) return true;
    while (!cells_.empty() && cells_.back().text.empty()) cells_.pop_back();
    if (!cells_.empty() && text != "\x1a") return true;  // The latter ends a file from DOS.
  }
  return false;
}

}  // namespace tegula::cli
