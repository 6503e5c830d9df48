// Plain tables of numbers, a row on each line, as NumPy, spreadsheets, R, pandas and Fortran write them.
#pragma once

#include <memory>

#include "src/cli/io/matrix_file.hpp"

namespace tegula::cli {

/// Goes through the whole file to find its size and its decimal mark. Where the file can be taken in two ways
/// and `options` do not decide, it throws BadInput. A note on standard error names any text that is left out.
std::unique_ptr<MatrixReader> open_table(std::unique_ptr<InputFile> file, const TableOptions& options);

/// Numbers alone. Complex ones are written as 1.0+2.0j.
void write_table(ByteSink& file, HostMatrix matrix, char separator);

}  // namespace tegula::cli
