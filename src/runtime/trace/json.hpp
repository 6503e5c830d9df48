// The little that the writers need of JSON.
#pragma once

#include <chrono>
#include <cmath>
#include <ostream>
#include <string_view>
#include <type_traits>
#include <utility>

#include "src/runtime/base/clock.hpp"
#include "src/runtime/trace/quoting.hpp"

namespace tegula::runtime::json {

inline double seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }
inline double microseconds(Clock::duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

/// An array with an element for each of `items`, which `write_item` writes.
template <class Items, class Write>
void write_array(std::ostream& out, const Items& items, Write write_item, const char* separator = ",") {
  out << '[';
  const char* before = "";
  for (const auto& item : items) {
    out << std::exchange(before, separator);
    write_item(item);
  }
  out << ']';
}

/// A string, a number, a boolean or a range of them. A null pointer and a number that is not finite are null.
template <class Value>
void write(std::ostream& out, const Value& value) {
  if constexpr (std::is_pointer_v<Value>) {
    out << (value != nullptr ? quoted_for_json(value) : "null");
  } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
    out << quoted_for_json(value);
  } else if constexpr (std::is_arithmetic_v<Value>) {
    std::isfinite(static_cast<double>(value)) ? out << value : out << "null";
  } else {
    write_array(out, value, [&](const auto& item) { write(out, item); });
  }
}

/// Writes its braces as it is made and destroyed.
class Object {
 public:
  explicit Object(std::ostream& out) : out_(out) { out_ << '{'; }
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object() { out_ << '}'; }

  /// Returns the stream, to which the caller writes the value.
  std::ostream& key(const char* name) {
    return out_ << std::exchange(before_, ", ") << '"' << name << "\": ";
  }

  template <class Value>
  Object& add(const char* name, const Value& value) {
    write(key(name), value);
    return *this;
  }

 private:
  std::ostream& out_;
  const char* before_ = "";
};

}  // namespace tegula::runtime::json
