#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "src/cli/io/formats.hpp"
#include "src/cli/io/text_fields.hpp"
#include "src/cli/support/error.hpp"
#include "src/cli/support/numbers.hpp"
#include "src/cli/support/parallel.hpp"

namespace tegula::cli {
namespace {

enum class Field { real, integer, complex, pattern };
enum class Symmetry { general, symmetric, skew, hermitian };

constexpr const char* sample_banner = "%%MatrixMarket matrix coordinate real general";

class Reader : public MatrixReader {
 public:
  explicit Reader(std::unique_ptr<InputFile> source) : MatrixReader(std::move(source)) {
    file().last_pass();
    read_banner();
    read_sizes();
  }

  Header header() const override { return {rows_, cols_, field_ == Field::complex}; }

  void read(HostMatrix matrix) override {
    std::visit([this](auto a) { read_entries(a); }, matrix);
  }

 private:
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw BadInput("{}:{}: {}", file().name(), std::max<Index>(1, file().line_number()),
                   fmt::format(format, std::forward<Args>(args)...));
  }

  template <class Choice>
  Choice choose(std::string_view word, const char* what,
                std::initializer_list<std::pair<std::string_view, Choice>> choices) const {
    std::string names;
    for (const auto& choice : choices) {
      if (word == choice.first) return choice.second;
      names += (names.empty() ? "" : ", ") + std::string(choice.first);
    }
    fail("the banner's {} is {}, but must be one of: {}", what, quote(word), names);
  }

  void read_banner() {
    while (const auto line = file().line()) {
      const std::string text = lowercase(*line);
      const std::size_t start = std::min(text.find_first_not_of("% \t"), text.size());
      split_words(std::string_view(text).substr(start), words_);
      if (words_.empty()) continue;
      if (text.find('%') > start) {
        fail("expected a banner such as '{}', but found {}; if this is a plain table, name it .txt",
             sample_banner, quote(*line));
      }
      // A comment may begin with the format's name too.
      const bool names_matrix = words_.size() > 1 && words_[1] == "matrix";
      if (words_[0] == "matrixmarket" && (names_matrix || text.starts_with("%%m"))) return parse_banner();
    }
    fail("the file ends without a banner such as '{}'", sample_banner);
  }

  void parse_banner() {
    if (words_.size() < 5 || (words_.size() > 5 && !words_[5].starts_with('%'))) {
      fail("the banner must have five words, as in '{}', but has {}", sample_banner, words_.size());
    }
    choose<bool>(words_[1], "object", {{"matrix", true}});
    coordinate_ = choose<bool>(words_[2], "format", {{"array", false}, {"coordinate", true}});
    field_ = choose<Field>(words_[3], "field",
                           {{"real", Field::real},
                            {"double", Field::real},
                            {"integer", Field::integer},
                            {"unsigned-integer", Field::integer},
                            {"complex", Field::complex},
                            {"pattern", Field::pattern}});
    symmetry_ = choose<Symmetry>(words_[4], "symmetry",
                                 {{"general", Symmetry::general},
                                  {"symmetric", Symmetry::symmetric},
                                  {"skew-symmetric", Symmetry::skew},
                                  {"hermitian", Symmetry::hermitian}});
    if (field_ == Field::pattern && !coordinate_) fail("a pattern needs the coordinate format");
  }

  /// Moves to the next line that has more than blanks and a comment.
  bool next_record() {
    while (const auto line = file().line()) {
      const std::string_view data = line->substr(0, line->find('%'));
      split_words(data, words_);
      if (words_.empty()) continue;
      if (data.find(',') != std::string_view::npos) {
        fail("{} has a comma; write a decimal point, and blanks between numbers", quote(data));
      }
      return true;
    }
    return false;
  }

  void expect_words(std::size_t count, const std::string& meaning) const {
    if (words_.size() == count) return;
    fail("expected {} number{} on the line ({}), but found {}: {}", count, count == 1 ? "" : "s", meaning,
         words_.size(), quote({words_.front().begin(), words_.back().end()}));
  }

  Index size(std::string_view word) const {
    const auto value = parse_integer(word);
    if (!value || *value < 0) fail("{} is not a valid size", quote(word));
    return *value;
  }

  void read_sizes() {
    if (!next_record()) fail("the file ends before the line with its sizes");
    expect_words(coordinate_ ? 3 : 2, coordinate_ ? "rows, columns, entries" : "rows, columns");
    rows_ = size(words_[0]);
    cols_ = size(words_[1]);
    if (coordinate_) entries_ = size(words_[2]);
    if (symmetry_ != Symmetry::general && rows_ != cols_) {
      fail("a matrix with a symmetry must be square, but this is {} x {}", rows_, cols_);
    }
  }

  Index index(std::string_view word, const char* what, Index limit) const {
    const auto value = parse_integer(word);
    if (!value) fail("{} is not a {} index", quote(word), what);
    if (*value == 0) fail("the {} index is 0, but Matrix Market counts from 1", what);
    if (*value < 0 || *value > limit) fail("the {} index {} is outside 1 to {}", what, *value, limit);
    return *value - 1;
  }

  double number(std::string_view word, Index i, Index j) const {
    const auto value = parse_real(word);
    if (!value) fail("{} is not a number", quote(word));
    if (!std::isfinite(*value)) {
      fail("entry ({}, {}) is {}, which is not finite in double precision", i + 1, j + 1, quote(word));
    }
    if (field_ == Field::integer && *value != std::trunc(*value)) {
      fail("{} is not an integer, as the banner says; write 'real' there", quote(word));
    }
    return *value;
  }

  /// The value that ends the current record.
  template <Scalar T>
  T value(Index i, Index j) const {
    const std::size_t first = coordinate_ ? 2 : 0;
    T entry = field_ == Field::pattern ? 1 : number(words_[first], i, j);
    if constexpr (is_complex<T>) {
      if (field_ == Field::complex) entry.imag(number(words_[first + 1], i, j));
    }
    if (i == j && mirrored(entry) != entry) {
      fail("entry ({0}, {0}) must be {1}", i + 1,
           symmetry_ == Symmetry::skew ? "zero in a skew-symmetric matrix" : "real in a Hermitian matrix");
    }
    return entry;
  }

  template <Scalar T>
  T mirrored(T entry) const {
    if (symmetry_ == Symmetry::skew) return T() - entry;
    return symmetry_ == Symmetry::hermitian ? conjugate(entry) : entry;
  }

  /// While the file is read, NaN marks an entry that it has not given.
  template <Scalar T>
  static bool given(T entry) {
    return !std::isnan(std::real(entry));
  }

  template <Scalar T>
  void add_entry(MatrixView<T> a) const {
    const Index i = index(words_[0], "row", rows_);
    const Index j = index(words_[1], "column", cols_);
    if (symmetry_ != Symmetry::general && i != j && given(a(j, i))) {
      fail(
          "both ({0}, {1}) and ({1}, {0}) are given, which is ambiguous with the banner's symmetry; "
          "keep one triangle, or write 'general' in the banner",
          i + 1, j + 1);
    }
    a(i, j) = given(a(i, j)) ? a(i, j) + value<T>(i, j) : value<T>(i, j);
    if (!is_finite(a(i, j))) fail("the values given for entry ({}, {}) overflow in their sum", i + 1, j + 1);
  }

  /// The first row that an array stores in a column.
  Index first_row(Index col) const {
    if (symmetry_ == Symmetry::general) return 0;
    return symmetry_ == Symmetry::skew ? col + 1 : col;
  }

  Index record_count() const {
    if (coordinate_) return entries_;
    if (symmetry_ == Symmetry::general) return rows_ * cols_;
    return rows_ * (symmetry_ == Symmetry::skew ? rows_ - 1 : rows_ + 1) / 2;
  }

  template <Scalar T>
  void read_entries(MatrixView<T> a) {
    std::string meaning = field_ == Field::complex ? "real part, imaginary part" : "value";
    std::size_t width = field_ == Field::complex ? 2 : 1;
    if (coordinate_) {
      meaning = field_ == Field::pattern ? "row, column" : "row, column, " + meaning;
      width = field_ == Field::pattern ? 2 : width + 2;
    }
    parallel_for(rows_ * cols_, 1, [&](Index begin, Index end) {
      std::fill(a.data() + begin, a.data() + end, T(std::numeric_limits<double>::quiet_NaN()));
    });

    const Index count = record_count();
    Index row = first_row(0);
    Index col = 0;
    for (Index done = 0; done < count; ++done) {
      if (!next_record()) fail("the file ends after {} of its {} entries; is it truncated?", done, count);
      expect_words(width, meaning);
      if (coordinate_) {
        add_entry(a);
      } else {
        a(row, col) = value<T>(row, col);
        if (++row == rows_) row = first_row(++col);
      }
    }
    if (next_record())
      fail("there are more than the {} entries that the banner and the sizes call for", count);
    complete(a);
  }

  /// Sets the entries that were not given. With a symmetry, the owner of a column has its row too.
  template <Scalar T>
  void complete(MatrixView<T> a) const {
    const bool mirrors = symmetry_ != Symmetry::general;
    parallel_for(cols_, rows_, [&](Index begin, Index end) {
      for (Index j = begin; j < end; ++j) {
        for (Index i = mirrors ? j : 0; i < rows_; ++i) {
          if (!given(a(i, j))) a(i, j) = mirrors && given(a(j, i)) ? mirrored(a(j, i)) : T();
          if (mirrors && !given(a(j, i))) a(j, i) = mirrored(a(i, j));
        }
      }
    });
  }

  bool coordinate_ = false;
  Field field_ = Field::real;
  Symmetry symmetry_ = Symmetry::general;
  Index rows_ = 0;
  Index cols_ = 0;
  Index entries_ = 0;
  std::vector<std::string_view> words_;
};

template <Scalar T>
void write_array(ByteSink& file, MatrixView<T> a) {
  file.write(fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                         is_complex<T> ? "complex" : "real", a.rows(), a.cols()));
  // fmt prints the shortest digits that read back as the same double.
  for (const T* entry = a.data(); entry != a.data() + a.rows() * a.cols(); ++entry) {
    file.write(is_complex<T> ? fmt::format("{} {}\n", std::real(*entry), std::imag(*entry))
                             : fmt::format("{}\n", std::real(*entry)));
  }
}

}  // namespace

bool has_banner(InputFile& file) {
  const std::string start = lowercase(file.peek(std::size_t{1} << 16));
  for (std::string_view rest = start; !rest.empty();) {
    const std::size_t length = std::min(rest.find_first_of("\r\n"), rest.size() - 1) + 1;
    const std::string_view line = rest.substr(0, length);
    const std::size_t text = std::min(line.find_first_not_of("% \t\r\n"), length);
    if (line.substr(text).starts_with("matrixmarket")) return true;
    if (text < length && line.find('%') > text) return false;
    rest.remove_prefix(length);
  }
  return false;
}

std::unique_ptr<MatrixReader> open_matrix_market(std::unique_ptr<InputFile> file) {
  return std::make_unique<Reader>(std::move(file));
}

void write_matrix_market(ByteSink& file, HostMatrix matrix) {
  std::visit([&](auto a) { write_array(file, a); }, matrix);
}

}  // namespace tegula::cli
