// Arrays with any strides, such as Fortran's sections.
#pragma once

#include <tegula.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "tegula/types.hpp"

namespace tegula::c {

/// The same entries as a column-major or row-major matrix, if their strides allow it.
std::optional<tegula_matrix> as_view(tegula_matrix a, Index entry_size);

/// The members of a strided stack.
struct Repeats {
  Index count = 1;
  Index bytes_apart = 0;
};

/// The column-major copies on which one call works.
class Copies {
 public:
  /// Returns the copy of `a`, which those of its repeats follow without gaps. None may be empty.
  tegula_matrix add(const tegula_matrix& a, Index entry_size, Repeats repeats);

  /// Writes back only the copies that the call has changed, as the others' originals may be constant.
  void write_back(const char* routine);

 private:
  struct Copy {
    tegula_matrix original;
    Index entry_size;
    Repeats repeats;
    /// The original cannot tell what has changed, since eigenvectors may have replaced a part of it.
    std::vector<std::byte> before;
    std::vector<std::byte> entries;
  };

  std::vector<Copy> copies_;
};

}  // namespace tegula::c
