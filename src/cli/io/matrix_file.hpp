// Matrices in files. The header is read first, so that a size can be refused before it is allocated.
#pragma once

#include <complex>
#include <memory>
#include <string>
#include <variant>

#include "src/cli/io/input_file.hpp"
#include "src/cli/io/output_file.hpp"
#include "src/cli/io/table_options.hpp"
#include "src/cli/support/progress.hpp"
#include "tegula/matrix.hpp"

namespace tegula::cli {

using Complex = std::complex<double>;

/// A column-major matrix in host memory, without padding.
using HostMatrix = std::variant<MatrixView<double>, MatrixView<Complex>>;

struct Header {
  Index rows = 0;
  Index cols = 0;
  bool complex = false;
  bool vector = false;  ///< a one-dimensional NumPy array or a table of one line or column, taken as a column
  bool single = false;  ///< whether the entries were rounded to single precision, or less
};

class MatrixReader {
 public:
  explicit MatrixReader(std::unique_ptr<InputFile> file) : file_(std::move(file)) {}
  virtual ~MatrixReader() = default;

  InputFile& file() const { return *file_; }
  virtual Header header() const = 0;

  /// Says that a column of this length is expected. A table of one such row then counts as that column.
  virtual void expect_column(Index /*rows*/) {}

  /// Sets every entry of a matrix of the header's size, which is complex if the file is. A malformed file,
  /// NaN and infinity throw BadInput. It can be called once.
  virtual void read(HostMatrix matrix) = 0;

 private:
  std::unique_ptr<InputFile> file_;
};

/// Opens a Matrix Market file, a NumPy file or a table, and finds its size. `name` and `companion` are as for
/// InputFile.
std::unique_ptr<MatrixReader> open_matrix(const std::string& name, const TableOptions& tables = {},
                                          std::string_view companion = {});

/// Reads the entries into a new matrix, and shows its progress under `label`.
template <Scalar T>
Matrix<T> read_matrix(MatrixReader& reader, const char* label) {
  const Progress progress(label, [&] { return reader.file().fraction(); });
  Matrix<T> matrix(reader.header().rows, reader.header().cols);
  reader.read(matrix.view());
  return matrix;
}

/// Throws BadInput if the name promises a format that write_matrix() cannot give.
void require_known_output(const std::string& name);

/// Writes every digit, in the format that the file's name asks for. In NumPy's, a `vector` has one dimension.
/// `symbol` names the array in an .npz file.
void write_matrix(OutputFile& file, HostMatrix matrix, bool vector = false, const std::string& symbol = "X");

}  // namespace tegula::cli
