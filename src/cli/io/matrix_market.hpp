// The Matrix Market exchange format.
#pragma once

#include <memory>

#include "src/cli/io/matrix_file.hpp"

namespace tegula::cli {

std::unique_ptr<MatrixReader> open_matrix_market(std::unique_ptr<InputFile> file);

/// As a general array.
void write_matrix_market(OutputFile& file, HostMatrix matrix);

}  // namespace tegula::cli
