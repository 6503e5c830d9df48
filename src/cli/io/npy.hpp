// NumPy's .npy format.
#pragma once

#include <memory>
#include <string_view>

#include "src/cli/io/matrix_file.hpp"

namespace tegula::cli {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

std::unique_ptr<MatrixReader> open_npy(std::unique_ptr<InputFile> file);

/// As float64 or complex128, in Fortran order.
void write_npy(ByteSink& file, HostMatrix matrix, bool vector);

}  // namespace tegula::cli
