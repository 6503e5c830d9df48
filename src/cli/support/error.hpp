#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace tegula::cli {

/// A file, an argument or a size that the command cannot work with.
class BadInput : public std::runtime_error {
 public:
  template <class... Args>
  explicit BadInput(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace tegula::cli
