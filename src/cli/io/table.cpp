#include "src/cli/io/formats.hpp"

#include <fmt/core.h>

#include <utility>

#include "src/cli/io/table_numbers.hpp"
#include "src/cli/io/table_survey.hpp"
#include "src/cli/io/text_fields.hpp"
#include "src/cli/support/numbers.hpp"

namespace tegula::cli {
namespace {

class Reader : public MatrixReader {
 public:
  Reader(std::unique_ptr<InputFile> source, const TableOptions& options)
      : MatrixReader(std::move(source)), layout_(find_layout(file(), options)) {
    {
      const Progress progress("Counting the rows", [this] { return file().fraction(); });
      survey_ = survey_table(file(), layout_, options);
    }
    if (layout_.text_rows > 0) {
      fmt::print(stderr, "tegula: note: {}: the numbers start on line {}; the text above is left out\n",
                 file().name(), layout_.first.line);
    }
    if (layout_.labels != Labels::none) {
      fmt::print(stderr, "tegula: note: {}: the first column, from {} on, is left out as the rows' labels\n",
                 file().name(), quote(layout_.first.cells[0]));
    }
  }

  Header header() const override {
    if (as_column_) return {layout_.cols(), 1, survey_.complex, true};
    return {survey_.rows, layout_.cols(), survey_.complex, layout_.cols() == 1};
  }

  void expect_column(Index rows) override { as_column_ = survey_.rows == 1 && layout_.cols() == rows; }

  void read(HostMatrix matrix) override {
    std::visit([this](auto a) { read_entries(as_column_ ? a.transposed() : a); }, matrix);
  }

 private:
  template <Scalar T>
  void read_entries(MatrixView<T> a) {
    TableRows rows(file(), layout_.separator);
    file().last_pass();
    const auto require = [&](bool as_surveyed) {
      if (!as_surveyed) rows.fail(rows.line(), "the file has changed while it was read");
    };
    for (Index i = 0; i < layout_.text_rows; ++i) rows.next();
    for (Index i = 0; i < a.rows(); ++i) {
      require(rows.next() && std::ssize(rows.cells()) == layout_.skipped() + a.cols());
      for (Index j = 0; j < a.cols(); ++j) {
        const auto cell = parse_cell(rows.cells()[layout_.skipped() + j].text, survey_.decimal_comma);
        require(cell && is_finite(cell->value));
        if constexpr (is_complex<T>) {
          a(i, j) = cell->value;
        } else {
          a(i, j) = cell->value.real();
        }
      }
    }
    require(!rows.next());
  }

  TableLayout layout_;
  TableSurvey survey_;
  bool as_column_ = false;
};

/// The shortest digits that read back as the same double. A whole number gets a point, so that no row can be
/// mistaken for the names of columns.
void append_real(std::string& text, double value) {
  const std::string digits = fmt::format("{}", value);
  text += digits;
  if (digits.find_first_of(".e") == std::string::npos) text += ".0";
}

template <Scalar T>
void write_rows(ByteSink& file, MatrixView<T> a, char separator) {
  std::string line;
  for (Index i = 0; i < a.rows(); ++i) {
    line.clear();
    for (Index j = 0; j < a.cols(); ++j) {
      append_real(line, std::real(a(i, j)));
      if constexpr (is_complex<T>) {
        if (!std::signbit(a(i, j).imag())) line += '+';
        append_real(line, a(i, j).imag());
        line += 'j';
      }
      line += j + 1 < a.cols() ? separator : '\n';
    }
    file.write(line);
  }
}

}  // namespace

std::unique_ptr<MatrixReader> open_table(std::unique_ptr<InputFile> file, const TableOptions& options) {
  return std::make_unique<Reader>(std::move(file), options);
}

void write_table(ByteSink& file, HostMatrix matrix, char separator) {
  std::visit([&](auto a) { write_rows(file, a, separator); }, matrix);
}

}  // namespace tegula::cli
