// How Python's arrays, words and numbers become the arguments of a routine, and its failure an exception.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <complex>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "src/bindings/python/gil.hpp"
#include "tegula/tegula.hpp"

namespace tegula::python {

namespace nb = nanobind;
using Object = nb::handle;

/// Raises LinAlgError after a failure.
void check(const Status& status);

[[noreturn]] void refuse(const char* name, const std::string& problem);

/// An array's memory, borrowed for one call. Only making and destroying it needs the GIL.
class Array {
 public:
  /// None gives an array that is false.
  Array(const char* name, nb::handle object, bool is_output);

  explicit operator bool() const { return array_.is_valid(); }

  template <class T>
  bool holds() const {
    return array_.dtype() == nb::dtype<T>();
  }

  /// An array of one dimension is a column.
  template <class T>
  MatrixView<T> matrix() const {
    if (!holds<T>()) refuse_type(name_of(nb::dtype<T>()));
    return {static_cast<T*>(const_cast<void*>(array_.data())), static_cast<Index>(array_.shape(0)),
            array_.ndim() == 1 ? 1 : static_cast<Index>(array_.shape(1)), ld_, layout_};
  }

  template <class T>
  std::span<T> vector() const {
    if (array_.ndim() != 1 || layout_ != Layout::column_major)
      refuse(name_, "must have one dimension, with no gaps between its entries");
    return {matrix<T>().data(), array_.shape(0)};
  }

  [[noreturn]] void refuse_type(const std::string& wanted) const;

 private:
  static std::string name_of(nb::dlpack::dtype type);

  const char* name_;
  nb::ndarray<nb::ro> array_;
  Index ld_ = 1;
  Layout layout_ = Layout::column_major;
};

inline Array input(const char* name, nb::handle object) { return {name, object, false}; }
inline Array output(const char* name, nb::handle object) { return {name, object, true}; }

/// Returns call<T>() for the type T of `main`, which must be one of these two. Other threads run meanwhile.
template <class Real, class Call>
auto run_in_precision(const Array& main, const Call& call, const char* wanted) {
  return interruptibly([&] {
    if (main.holds<Real>()) return call.template operator()<Real>();
    if (main.holds<std::complex<Real>>()) return call.template operator()<std::complex<Real>>();
    main.refuse_type(wanted);
  });
}

template <class Call>
auto run_single(const Array& main, const Call& call) {
  return run_in_precision<float>(main, call, "float32 or complex64");
}

template <class Call>
auto run_double(const Array& main, const Call& call) {
  return run_in_precision<double>(main, call, "float64 or complex128");
}

/// The same for all four types.
template <class Call>
auto run(const Array& main, const Call& call) {
  if (main.holds<float>() || main.holds<std::complex<float>>()) return run_single(main, call);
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

/// Where `word` stands among `words`.
int position(const char* name, Word word, std::initializer_list<Word> words);

inline Uplo to_uplo(Word word) { return static_cast<Uplo>(position("uplo", word, {"lower", "upper"})); }
inline Part to_part(Word word) {
  return static_cast<Part>(position("part", word, {"all", "lower", "upper"}));
}
inline Side to_side(Word word) { return static_cast<Side>(position("side", word, {"left", "right"})); }
inline Diag to_diag(Word word) { return static_cast<Diag>(position("diag", word, {"non_unit", "unit"})); }
inline Op to_op(Word word, const char* name = "op") {
  return static_cast<Op>(position(name, word, {"none", "transpose", "adjoint"}));
}
inline Norm to_norm(Word word) {
  return static_cast<Norm>(position("kind", word, {"one", "infinity", "max", "frobenius"}));
}
inline Pencil to_pencil(Word word) {
  return static_cast<Pencil>(1 + position("pencil", word, {"ax_bx", "abx", "bax"}));
}
inline Stages to_stages(Word word) {
  return static_cast<Stages>(position("stages", word, {"automatic", "one", "two"}));
}

}  // namespace tegula::python
