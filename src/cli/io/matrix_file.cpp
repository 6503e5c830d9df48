#include "src/cli/io/matrix_file.hpp"

#include <array>

#include "src/cli/io/matrix_market.hpp"
#include "src/cli/io/npy.hpp"
#include "src/cli/support/error.hpp"

namespace tegula::cli {
namespace {

struct Foreign {
  std::string_view magic;
  const char* advice;
};

/// Files that are often mistaken for the ones that are read here.
constexpr std::array foreign_formats = {
    Foreign{"\x1f\x8b", "is compressed with gzip; unpack it first, or read it through <(zcat FILE)"},
    Foreign{"BZh", "is compressed with bzip2; unpack it first"},
    Foreign{"\xfd\x37zXZ", "is compressed with xz; unpack it first"},
    Foreign{"\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it first"},
    Foreign{"PK\x03\x04", "is a compressed archive (.zip or .npz); unpack it first"},
    Foreign{"\xff\xfe", "is UTF-16 text; save it as UTF-8 or ASCII"},
    Foreign{"\xfe\xff", "is UTF-16 text; save it as UTF-8 or ASCII"},
};

bool names_npy(const std::string& name) { return lowercase(name).ends_with(".npy"); }

}  // namespace

std::unique_ptr<MatrixReader> open_matrix(const std::string& name) {
  auto file = std::make_unique<InputFile>(name);
  const std::string_view start = file->peek(npy_magic.size());
  if (start.empty()) throw BadInput("{}: the file is empty", name);
  for (const Foreign& format : foreign_formats) {
    if (start.starts_with(format.magic)) throw BadInput("{}: the file {}", name, format.advice);
  }
  // A pipe has no name to tell its format.
  if (names_npy(name) || start == npy_magic) return open_npy(std::move(file));
  return open_matrix_market(std::move(file));
}

void write_matrix(OutputFile& file, HostMatrix matrix, bool vector) {
  if (names_npy(file.name())) return write_npy(file, matrix, vector);
  write_matrix_market(file, matrix);
}

}  // namespace tegula::cli
