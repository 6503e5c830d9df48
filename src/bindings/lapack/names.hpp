// The names under which libraries export a routine such as dgesv_.
#pragma once

#include <array>
#include <cstdio>
#include <string_view>

/// Calls X(prefix, suffix, the width of integers, ...) for each way to spell a name.
#define FOR_EACH_SPELLING(X, ...)                                                 \
  X(, , of_the_library, __VA_ARGS__)                                              \
  X(, 64_, wide, __VA_ARGS__)       /* Julia, and PyPI's NumPy up to version 1 */ \
  X(scipy_, , narrow, __VA_ARGS__)  /* PyPI's SciPy */                            \
  X(scipy_, 64_, wide, __VA_ARGS__) /* PyPI's NumPy */

namespace tegula::lapack {

/// Integers have 32 bits if narrow and 64 if wide. Under the plain names, libraries differ.
enum class Width { narrow, wide, of_the_library };

enum class Interface { lapack, blas, cblas };

struct Spelling {
  const char* prefix;
  const char* suffix;
  Width width;

  bool is_plain() const { return *prefix == '\0' && *suffix == '\0'; }

  /// It does not allocate, as memory may have run out.
  std::array<char, 64> of(const char* plain_name) const {
    std::array<char, 64> name{};
    static_cast<void>(std::snprintf(name.data(), name.size(), "%s%s%s", prefix, plain_name, suffix));
    return name;
  }
};

/// A routine as its users know it, such as dpotrf.
inline std::string_view without_underscore(std::string_view name) {
  return name.substr(0, name.size() - (name.ends_with('_') ? 1 : 0));
}

}  // namespace tegula::lapack
