#include "src/cli/io/matrix_file.hpp"

#include <array>
#include <filesystem>

#include "src/cli/io/formats.hpp"
#include "src/cli/io/packer.hpp"
#include "src/cli/io/text_fields.hpp"
#include "src/cli/support/error.hpp"

namespace tegula::cli {
namespace {

/// What the end of a file's name says.
struct Suffixes {
  explicit Suffixes(const std::string& name) {
    constexpr std::array<std::pair<std::string_view, const char*>, 4> filters = {
        {{".gz", "gzip"}, {".bz2", "bzip2"}, {".xz", "xz"}, {".zst", "zstd"}}};
    std::string rest = lowercase(std::filesystem::path(name).filename().string());
    for (const auto& [suffix, filter_name] : filters) {
      if (filter != nullptr || !rest.ends_with(suffix)) continue;
      filter = filter_name;
      rest.resize(rest.size() - suffix.size());
    }
    format = rest.substr(std::min(rest.rfind('.'), rest.size()));
  }

  /// `list` has a blank after each extension.
  bool among(std::string_view list) const {
    return !format.empty() && list.find(format + " ") != std::string_view::npos;
  }

  std::string format;            ///< such as ".csv"
  const char* filter = nullptr;  ///< libarchive's name for the compression
};

constexpr std::string_view harwell_boeing = ".rb .hb .rua .rsa .rra .cua .csa .cha .pua .psa ";

constexpr std::string_view unwritten_formats =
    ".mat .h5 .hdf .hdf4 .hdf5 .he5 .nc .nc4 .cdf .fits .zarr .xls .xlsx .xlsm .xlsb .ods .numbers .parquet "
    ".feather .arrow .orc .avro .json .jsonl .yaml .yml .toml .xml .html .htm .tex .md .pkl .pickle .joblib "
    ".pt .pth .safetensors .rds .rda .rdata .jld .jld2 .dta .sav .db .sqlite .bin .raw .petsc .pdf .png "
    ".jpg .jpeg .svg .tif .tiff .zip .tar .tgz .tbz .tbz2 .txz .tzst .7z .rar .gz .bz2 .xz .zst .gzip "
    ".bzip2 .zstd .z .lz .lz4 .lzma .lzo .br ";

struct Foreign {
  std::string_view magic;
  const char* advice;
};

/// Files that are often mistaken for the ones that are read here.
constexpr std::array foreign_formats = {
    Foreign{"MATLAB 5", "is in MATLAB's format; save the matrix with writematrix or scipy.io.mmwrite"},
    Foreign{"MATLAB 7", "is in MATLAB's format; save the matrix with writematrix or scipy.io.mmwrite"},
    Foreign{"\x89HDF", "is in the HDF5 format; save the matrix with numpy.save"},
    Foreign{"\xd0\xcf\x11\xe0", "is a spreadsheet or another office document; save it as CSV"},
    Foreign{"7z\xbc\xaf", "is a 7-Zip archive; unpack it first"},
    Foreign{"Rar!", "is a RAR archive; unpack it first"},
    Foreign{"<!DOCTYPE", "is a web page; did the download fail?"},
    Foreign{"<!doctype", "is a web page; did the download fail?"},
    Foreign{"<html", "is a web page; did the download fail?"},
    // These are left when unpacking has not recognized them.
    Foreign{"\x1f\x8b", "begins as gzip's do, but is truncated or damaged"},
    Foreign{"BZh", "begins as bzip2's do, but is truncated or damaged"},
    Foreign{"PK\x03\x04", "is a damaged zip archive, or one inside another; unpack it first"},
};

void write_format(ByteSink& file, const Suffixes& suffixes, HostMatrix matrix, bool vector) {
  if (suffixes.among(".npy .npz ")) return write_npy(file, matrix, vector);
  if (suffixes.among(".csv ")) return write_table(file, matrix, ',');
  if (suffixes.among(".tsv .tab ")) return write_table(file, matrix, '\t');
  if (suffixes.among(".txt ")) return write_table(file, matrix, ' ');
  write_matrix_market(file, matrix);
}

}  // namespace

std::unique_ptr<MatrixReader> open_matrix(const std::string& name, const TableOptions& tables,
                                          std::string_view companion) {
  auto file = std::make_unique<InputFile>(name, companion);
  const std::string start(file->peek(512));
  if (start.empty()) throw BadInput("{}: the file is empty", file->name());
  for (const Foreign& format : foreign_formats) {
    if (start.starts_with(format.magic)) throw BadInput("{}: the file {}", file->name(), format.advice);
  }
  // The contents go first, since a pipe has no name to tell its format.
  const Suffixes suffixes(file->name());
  if (start.starts_with(npy_magic)) return open_npy(std::move(file));
  if (has_banner(*file)) return open_matrix_market(std::move(file));
  if (suffixes.among(".npy ")) return open_npy(std::move(file));
  if (start.find('\0') != std::string::npos) {
    throw BadInput("{}: the file is neither text nor a NumPy array, nor an archive that can be read",
                   file->name());
  }
  // Without its banner, a list of coordinates would pass for a table of three columns.
  if (suffixes.among(".mtx .mm ")) return open_matrix_market(std::move(file));
  if (suffixes.among(harwell_boeing)) {
    throw BadInput("{}: the Harwell-Boeing formats are not read; take the Matrix Market file", file->name());
  }
  return open_table(std::move(file), tables);
}

void require_known_output(const std::string& name) {
  const Suffixes suffixes(name);
  if (!suffixes.among(unwritten_formats) && !suffixes.among(harwell_boeing)) return;
  throw BadInput(
      "cannot write {}: {} files are not written; end the name in .mtx, .npy, .npz, .csv, .tsv or "
      ".txt, and then perhaps in .gz, .bz2, .xz or .zst",
      name, suffixes.format);
}

void write_matrix(OutputFile& file, HostMatrix matrix, bool vector, const std::string& symbol) {
  const Suffixes suffixes(file.name());
  const auto member = suffixes.among(".npz ") ? std::optional(symbol + ".npy") : std::nullopt;
  if (suffixes.filter == nullptr && !member) return write_format(file, suffixes, matrix, vector);
  Packer packer(file, suffixes.filter, member);
  write_format(packer, suffixes, matrix, vector);
  packer.finish();
}

}  // namespace tegula::cli
