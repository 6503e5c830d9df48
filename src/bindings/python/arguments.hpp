// How Python's arrays, words and numbers become the arguments of a routine, and its failure an exception.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include <complex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "src/bindings/python/gil.hpp"
#include "tegula/tegula.hpp"

namespace tegula::python {

namespace nb = nanobind;

// What Python gets for a routine's result. Those with a status raise LinAlgError after a failure.
inline double to_python(double number) { return number; }
void to_python(const Status& status);
void to_python(const StackStatus& status);
Index to_python(const EigenStatus& status);
Index to_python(const RankStatus& status);
std::pair<const char*, Index> to_python(const MixedStatus& status);
inline std::tuple<Index, Index, Index> to_python(Inertia inertia) {
  return {inertia.positive, inertia.negative, inertia.zero};
}

[[noreturn]] void refuse(const std::string& name, const std::string& problem);

/// The fields of tegula.Failure, which are also the arguments of LinAlgError.
nb::tuple failure_of(const Status& status);

/// Where a matrix, a vector or a stack of either lies. The package may make one itself, which is far quicker
/// than DLPack, but must then keep the memory alive and see to the order of streams.
struct View {
  void* data = nullptr;
  nb::dlpack::dtype type = {};
  std::optional<Index> count = {};  ///< of a stack's members
  Index rows = 0;
  std::optional<Index> cols = {};  ///< a vector has none
  Index ld = 1;
  Layout layout = Layout::column_major;
  Index stride = 0;  ///< from one member to the next, in entries
};

/// An array's memory, borrowed for one call. Only making and destroying it needs the GIL.
class Array {
 public:
  /// None gives an array that is false. If it `has_members`, its first dimension counts those, and the
  /// matrix or vector is the first of them.
  Array(std::string name, nb::handle object, bool is_output, bool has_members);

  explicit operator bool() const { return is_given_; }

  template <class T>
  bool holds() const {
    return view_.type == nb::dtype<T>();
  }

  Index count() const { return view_.count.value_or(1); }
  Index stride() const { return view_.stride; }
  Index rows() const { return view_.rows; }

  /// An array of one dimension is a column.
  template <class T>
  MatrixView<T> matrix() const {
    if (!holds<T>()) refuse_type(name_of(nb::dtype<T>()));
    return {static_cast<T*>(view_.data), rows(), view_.cols.value_or(1), view_.ld, view_.layout};
  }

  template <class T>
  MatrixView<T> matrix_or_empty() const {
    return *this ? matrix<T>() : MatrixView<T>();
  }

  template <class T>
  std::span<T> vector() const {
    require_vector();
    return {matrix<T>().data(), static_cast<std::size_t>(rows())};
  }

  void require_vector() const;
  [[noreturn]] void refuse_type(const std::string& wanted) const;

 private:
  static std::string name_of(nb::dlpack::dtype type);

  std::string name_;
  bool is_given_;
  nb::ndarray<nb::ro> owner_;
  View view_;
};

inline Array input(const char* name, nb::handle object) { return {name, object, false, false}; }
inline Array output(const char* name, nb::handle object) { return {name, object, true, false}; }

/// Runs call<T>() for the type T of `main`, an Array or a Stack, while other threads run. T must be R or its
/// complex form. Returns what Python gets for its result. `wanted` names the legal types, for the error.
template <class R, class Main, class Call>
auto run_in_precision(const Main& main, const Call& call, const char* wanted) {
  const auto dispatch = [&] {
    if (main.template holds<R>()) return call.template operator()<R>();
    if (main.template holds<std::complex<R>>()) return call.template operator()<std::complex<R>>();
    main.refuse_type(wanted);
  };
  if constexpr (std::is_void_v<decltype(dispatch())>) {
    interruptibly(dispatch);
  } else {
    return to_python(interruptibly(dispatch));
  }
}

template <class Main, class Call>
auto run_single(const Main& main, const Call& call) {
  return run_in_precision<float>(main, call, "float32 or complex64");
}

template <class Main, class Call>
auto run_double(const Main& main, const Call& call) {
  return run_in_precision<double>(main, call, "float64 or complex128");
}

/// The same for all four types.
template <class Main, class Call>
auto run(const Main& main, const Call& call) {
  if (main.template holds<float>() || main.template holds<std::complex<float>>())
    return run_single(main, call);
  return run_in_precision<double>(main, call, "float32, float64, complex64 or complex128");
}

using Number = std::complex<double>;

template <Scalar T>
T scalar(const char* name, Number value) {
  if constexpr (is_complex<T>) {
    return static_cast<T>(value);
  } else {
    if (value.imag() != 0) refuse(name, "is complex, but the matrices are real");
    return static_cast<T>(value.real());
  }
}

/// A flag is the name of its enumerator.
using Word = std::string_view;

Uplo to_uplo(const char* name, Word word);
Part to_part(const char* name, Word word);
Side to_side(const char* name, Word word);
Diag to_diag(const char* name, Word word);
Op to_op(const char* name, Word word);
Norm to_norm(const char* name, Word word);
Pencil to_pencil(const char* name, Word word);
Outcome to_outcome(Word word);

/// A tuple of two ends, or None.
template <class T>
using Range = std::optional<std::pair<T, T>>;

EigenOptions eigen_options(const Range<Index>& indices, const Range<double>& values, Word stages);

}  // namespace tegula::python
