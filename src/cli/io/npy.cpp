#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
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

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

template <class Stored>
Stored load(const char* bytes, bool swapped) {
  std::array<char, sizeof(Stored)> raw{};
  std::memcpy(raw.data(), bytes, raw.size());
  if (swapped) std::reverse(raw.begin(), raw.end());
  return std::bit_cast<Stored>(raw);
}

template <class Stored>
double decode(const char* bytes, bool swapped) {
  return static_cast<double>(load<Stored>(bytes, swapped));
}

double decode_bool(const char* bytes, bool /*swapped*/) { return *bytes != 0 ? 1 : 0; }

double decode_half(const char* bytes, bool swapped) {
  const int bits = load<std::uint16_t>(bytes, swapped);
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) {
    size = fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  }
  return (bits >> 15) != 0 ? -size : size;
}

struct Type {
  std::string_view code;
  Index bytes;
  double (*decode_part)(const char*, bool);
};

constexpr std::array types = {
    Type{"b1", 1, decode_bool},           Type{"i1", 1, decode<std::int8_t>},
    Type{"i2", 2, decode<std::int16_t>},  Type{"i4", 4, decode<std::int32_t>},
    Type{"i8", 8, decode<std::int64_t>},  Type{"u1", 1, decode<std::uint8_t>},
    Type{"u2", 2, decode<std::uint16_t>}, Type{"u4", 4, decode<std::uint32_t>},
    Type{"u8", 8, decode<std::uint64_t>}, Type{"f2", 2, decode_half},
    Type{"f4", 4, decode<float>},         Type{"f8", 8, decode<double>},
    Type{"c8", 8, decode<float>},         Type{"c16", 16, decode<double>},
};

class Reader : public MatrixReader {
 public:
  explicit Reader(std::unique_ptr<InputFile> source) : MatrixReader(std::move(source)) {
    file().last_pass();
    const std::string dictionary = read_dictionary();
    parse_type(field(dictionary, "descr"));
    parse_shape(field(dictionary, "shape"));
    const std::string_view order = field(dictionary, "fortran_order");
    fortran_order_ = order.starts_with("True");
    if (!fortran_order_ && !order.starts_with("False"))
      fail("the header's fortran_order is neither True nor False");
  }

  Header header() const override { return header_; }

  void read(HostMatrix matrix) override {
    std::visit([this](auto a) { read_entries(a); }, matrix);
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    throw BadInput("{}: {}", file().name(), problem);
  }

  std::string_view take_header(std::size_t count) {
    const std::string_view bytes = file().take(count);
    if (bytes.size() < count) fail("the file ends inside its header; is it truncated?");
    return bytes;
  }

  std::string read_dictionary() {
    if (file().take(npy_magic.size()) != npy_magic) fail("the name ends in .npy, but this is no NumPy file");
    const int version = static_cast<unsigned char>(take_header(2)[0]);
    if (version < 1 || version > 3) fail(fmt::format("version {} of the .npy format is not known", version));
    const bool swapped = native_order != '<';
    const std::size_t length = version == 1 ? load<std::uint16_t>(take_header(2).data(), swapped)
                                            : load<std::uint32_t>(take_header(4).data(), swapped);
    if (length > (std::size_t{1} << 20)) fail("the header is too long to be that of a matrix");
    std::string dictionary(take_header(length));
    std::replace(dictionary.begin(), dictionary.end(), '"', '\'');
    std::erase_if(dictionary, [](char c) { return c == ' ' || c == '\t' || c == '\n'; });
    return dictionary;
  }

  /// The rest of the Python dictionary, from the value of a key on.
  std::string_view field(std::string_view dictionary, const std::string& key) const {
    const std::string label = "'" + key + "':";
    const std::size_t at = dictionary.find(label);
    if (at == std::string_view::npos) fail("the header has no '" + key + "'");
    return dictionary.substr(at + label.size());
  }

  void parse_type(std::string_view text) {
    if (!text.starts_with('\'')) fail("the array holds records, not numbers");
    const std::string_view name = text.substr(1, text.find('\'', 1) - 1);
    const std::string_view code = name.substr(name.find_first_of("<>|=") == 0 ? 1 : 0);
    const auto* type =
        std::find_if(types.begin(), types.end(), [&](const Type& t) { return t.code == code; });
    if (type == types.end()) {
      fail(fmt::format("the type {} is not supported; save the array as float64 or complex128", quote(name)));
    }
    type_ = *type;
    swapped_ = name.starts_with(native_order == '<' ? '>' : '<');
    header_.complex = code.starts_with('c');
    header_.single = code == "f2" || code == "f4" || code == "c8";
  }

  void parse_shape(std::string_view text) {
    const std::size_t end = text.find(')');
    if (!text.starts_with('(') || end == std::string_view::npos) fail("the header's shape is not a tuple");
    std::string list(text.substr(1, end - 1));
    std::replace(list.begin(), list.end(), ',', ' ');
    std::erase(list, 'L');  // Python 2 marks its long integers.
    std::vector<std::string_view> words;
    split_words(list, words);
    if (words.empty() || words.size() > 2) {
      fail(fmt::format("the array has {} dimensions, but a matrix has 2 and a vector 1", words.size()));
    }
    const auto size = [&](std::string_view word) {
      const auto value = parse_integer(word);
      if (!value || *value < 0) fail(quote(word) + " is not a valid size");
      return *value;
    };
    header_.vector = words.size() == 1;
    header_.rows = size(words[0]);
    header_.cols = header_.vector ? 1 : size(words[1]);
  }

  template <Scalar T>
  T entry(const char* bytes) const {
    T value = type_.decode_part(bytes, swapped_);
    if constexpr (is_complex<T>) {
      if (header_.complex) value.imag(type_.decode_part(bytes + type_.bytes / 2, swapped_));
    }
    return value;
  }

  template <Scalar T>
  void read_entries(MatrixView<T> a) {
    const Index size = a.rows() * a.cols();
    const MatrixView<T> stored = fortran_order_ ? a : a.transposed();
    const Index column_bytes = stored.rows() * type_.bytes;
    const Index width = std::max<Index>(1, (Index{16} << 20) / std::max<Index>(1, column_bytes));
    for (Index first = 0; first < stored.cols(); first += width) {
      const Index count = std::min(width, stored.cols() - first);
      const std::string_view bytes = file().take(count * column_bytes);
      if (std::ssize(bytes) < count * column_bytes) {
        fail(fmt::format("the file ends after {} of its {} entries; is it truncated?",
                         first * stored.rows() + std::ssize(bytes) / type_.bytes, size));
      }
      // The threads share the rows, since a block may have few columns.
      for_each_entry(count, stored.rows(), [&](Index j, Index i) {
        stored(i, first + j) = entry<T>(bytes.data() + (i + j * stored.rows()) * type_.bytes);
      });
    }
    if (!file().peek(1).empty()) {
      fail(fmt::format("there is more data than the {} entries that the header calls for", size));
    }

    const Index bad =
        std::find_if_not(a.data(), a.data() + size, [](T x) { return is_finite(x); }) - a.data();
    if (bad < size) {
      const T x = a.data()[bad];
      fail(fmt::format("entry ({}, {}), counted from 1, is {}, which is not finite", bad % a.rows() + 1,
                       bad / a.rows() + 1, std::isfinite(std::real(x)) ? std::imag(x) : std::real(x)));
    }
  }

  Header header_;
  Type type_{};
  bool swapped_ = false;
  bool fortran_order_ = false;
};

template <Scalar T>
void write_array(ByteSink& file, MatrixView<T> a, bool vector) {
  constexpr std::size_t preamble = npy_magic.size() + 4;
  constexpr std::size_t data_offset = 128;  // A multiple of 64, with room for any two sizes.
  const std::string dictionary =
      fmt::format("{{'descr': '{}{}', 'fortran_order': True, 'shape': ({},{}), }}", native_order,
                  is_complex<T> ? "c16" : "f8", a.rows(), vector ? "" : fmt::format(" {}", a.cols()));
  file.write(npy_magic);
  file.write(std::string{1, 0, data_offset - preamble, 0});  // The version and the dictionary's length.
  file.write(fmt::format("{:<{}}\n", dictionary, data_offset - preamble - 1));
  file.write(
      {reinterpret_cast<const char*>(a.data()), sizeof(T) * static_cast<std::size_t>(a.rows() * a.cols())});
}

}  // namespace

std::unique_ptr<MatrixReader> open_npy(std::unique_ptr<InputFile> file) {
  return std::make_unique<Reader>(std::move(file));
}

void write_npy(ByteSink& file, HostMatrix matrix, bool vector) {
  std::visit([&](auto a) { write_array(file, a, vector); }, matrix);
}

}  // namespace tegula::cli
