// How an array with one more dimension, or a list of arrays, becomes a routine's stack.
#pragma once

#include <vector>

#include "src/bindings/python/arguments.hpp"

namespace tegula::python {

/// Whether a routine's first matrix asks for the routine on stacks.
bool is_stack(nb::handle object);

/// A stack's memory, borrowed for one call. Only making and destroying it needs the GIL.
class Stack {
 public:
  /// None gives a stack that is false.
  Stack(const char* name, nb::handle object, bool is_output);

  explicit operator bool() const { return is_list_ || static_cast<bool>(arrays_.front()); }

  /// An empty list has no type, and passes for the one that suits every scalar.
  template <class T>
  bool holds() const {
    return arrays_.empty() ? std::is_same_v<T, Number> : arrays_.front().holds<T>();
  }

  template <class T>
  StackView<T> matrix() const {
    if (!is_list_) return {arrays_.front().matrix<T>(), arrays_.front().count(), arrays_.front().stride()};
    std::vector<MatrixView<T>> members;
    members.reserve(arrays_.size());
    for (const Array& member : arrays_) members.push_back(member.matrix<T>());
    return StackView<T>(std::move(members));
  }

  template <class T>
  StackView<T> matrix_or_empty() const {
    return *this ? matrix<T>() : StackView<T>();
  }

  template <class T>
  StackView<T> vector() const {
    for (const Array& array : arrays_) array.require_vector();
    return matrix<T>();
  }

  /// The most rows that a member has.
  Index rows() const;

  [[noreturn]] void refuse_type(const std::string& wanted) const { arrays_.front().refuse_type(wanted); }

 private:
  bool is_list_;
  std::vector<Array> arrays_;  ///< the members of a list, or else one array that has them all
};

inline Stack input_stack(const char* name, nb::handle object) { return {name, object, false}; }
inline Stack output_stack(const char* name, nb::handle object) { return {name, object, true}; }

/// How many eigenvalues each member gets, or the largest one of a list.
Index eigenvalue_count(const Stack& a, const EigenOptions& options);

}  // namespace tegula::python
