#pragma once

#include <optional>

namespace tegula::cli {

/// What the user says about plain tables. What is not said follows from each file.
struct TableOptions {
  std::optional<bool> header;
  std::optional<bool> row_labels;
  std::optional<bool> decimal_comma;
};

}  // namespace tegula::cli
