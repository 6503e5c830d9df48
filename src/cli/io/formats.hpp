// The formats between which open_matrix() and write_matrix() choose.
#pragma once

#include <memory>
#include <string_view>

#include "src/cli/io/matrix_file.hpp"

namespace tegula::cli {

// The Matrix Market exchange format, in matrix_market.cpp.

/// Whether the comments that start the file name this format. It takes nothing from the file.
bool has_banner(InputFile& file);

std::unique_ptr<MatrixReader> open_matrix_market(std::unique_ptr<InputFile> file);

/// As a general array.
void write_matrix_market(ByteSink& file, HostMatrix matrix);

// NumPy's .npy format, in npy.cpp.

inline constexpr std::string_view npy_magic = "\x93NUMPY";

std::unique_ptr<MatrixReader> open_npy(std::unique_ptr<InputFile> file);

/// As float64 or complex128, in Fortran order.
void write_npy(ByteSink& file, HostMatrix matrix, bool vector);

// Plain tables, a row on each line, as NumPy, spreadsheets, R, pandas and Fortran write them, in table.cpp.

/// Goes through the whole file to find its size and its decimal mark. Where the file can be taken in two ways
/// and `options` do not decide, it throws BadInput. A note on standard error names any text that is left out.
std::unique_ptr<MatrixReader> open_table(std::unique_ptr<InputFile> file, const TableOptions& options);

/// Numbers alone. Complex ones are written as 1.0+2.0j.
void write_table(ByteSink& file, HostMatrix matrix, char separator);

}  // namespace tegula::cli
