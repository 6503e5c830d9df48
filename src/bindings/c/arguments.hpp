// What every C function does around its C++ routine: translate the arguments, and catch all exceptions.
#pragma once

#include <tegula.h>

#include <functional>
#include <span>
#include <string>

#include "src/bindings/c/strided.hpp"
#include "tegula/tegula.hpp"

namespace tegula::c {

class Arguments {
 public:
  Arguments(const char* routine, Copies& copies) : routine_(routine), copies_(copies) {}

  [[noreturn]] void refuse(const char* name, const std::string& problem) const {
    throw InvalidArgument(routine_, name, problem);
  }

  /// The enumerators from `first` to `last` are in the order of Enum's.
  template <class Enum>
  Enum flag(const char* name, int value, int first, int last) const {
    if (value < first || value > last) refuse(name, "has the illegal value " + std::to_string(value));
    return static_cast<Enum>(value - first);
  }
  Uplo uplo(int value) const { return flag<Uplo>("uplo", value, TEGULA_LOWER, TEGULA_UPPER); }
  Part part(int value) const { return flag<Part>("part", value, TEGULA_ALL, TEGULA_UPPER); }
  Op op(int value, const char* name = "op") const {
    return flag<Op>(name, value, TEGULA_NONE, TEGULA_ADJOINT);
  }
  Side side(int value) const { return flag<Side>("side", value, TEGULA_LEFT, TEGULA_RIGHT); }
  Diag diag(int value) const { return flag<Diag>("diag", value, TEGULA_NON_UNIT, TEGULA_UNIT); }
  Norm kind(int value) const { return flag<Norm>("kind", value, TEGULA_NORM_ONE, TEGULA_NORM_FROBENIUS); }

  template <class T>
  T& at(const char* name, T* pointer) const {
    if (pointer == nullptr) refuse(name, "is a null pointer");
    return *pointer;
  }

  template <Scalar T>
  T scalar(const char* name, const void* pointer) const {
    return at(name, static_cast<const T*>(pointer));
  }

  template <Scalar T>
  MatrixView<T> matrix(const char* name, const tegula_matrix& given) const {
    const tegula_matrix a = plain(name, given, type_of<T>, sizeof(T), false);
    const MatrixView<T> view = view_of<T>(a);
    return a.stream != nullptr ? view.after(static_cast<Stream>(a.stream)) : view;
  }

  template <Scalar T>
  std::span<T> vector(const char* name, const tegula_matrix& given) const {
    const tegula_matrix x = plain(name, given, type_of<T>, sizeof(T), true);
    if (x.rows < 0 || x.cols != 1 || (x.layout == TEGULA_ROW_MAJOR && x.ld != 1))
      refuse(name, "must be one column, with no gaps between its entries");
    if (x.stream != nullptr) refuse(name, "is a vector, which takes no stream; give the stream to a matrix");
    return {static_cast<T*>(x.data), static_cast<std::size_t>(x.rows)};
  }

  /// Returns call(zero), for a zero of this type.
  template <class Call>
  Status with_type(const char* name, int type, const Call& call) const {
    if (type == TEGULA_FLOAT) return status_of(call, 0.0F);
    if (type == TEGULA_DOUBLE) return status_of(call, 0.0);
    if (type == TEGULA_COMPLEX_FLOAT) return status_of(call, std::complex<float>());
    if (type == TEGULA_COMPLEX_DOUBLE) return status_of(call, std::complex<double>());
    refuse(name, "has the illegal type " + std::to_string(type));
  }

 private:
  template <Scalar T>
  static constexpr int type_of = TEGULA_FLOAT + (DoubleScalar<T> ? 1 : 0) + (is_complex<T> ? 2 : 0);

  /// Checks the type, and returns the matrix or its copy in a layout that C++ has.
  tegula_matrix plain(const char* name, const tegula_matrix& a, int type, Index entry_size,
                      bool is_vector) const;

  template <Scalar T>
  static MatrixView<T> view_of(const tegula_matrix& a) {
    if (a.layout == TEGULA_BLOCK_CYCLIC) {
      const std::span parts(reinterpret_cast<T* const*>(a.details.parts), a.details.part_count);
      return MatrixView<T>::block_cyclic(parts, a.rows, a.cols, a.details.block_width, a.ld);
    }
    return {static_cast<T*>(a.data), a.rows, a.cols, a.ld,
            a.layout == TEGULA_ROW_MAJOR ? Layout::row_major : Layout::column_major};
  }

  template <class Call, Scalar T>
  static Status status_of(const Call& call, T zero) {
    if constexpr (std::is_void_v<decltype(call(zero))>) {
      call(zero);
      return {};
    } else {
      return call(zero);
    }
  }

  const char* routine_;
  Copies& copies_;
};

/// Runs `call`, and keeps its outcome or its exception as this thread's last.
tegula_status guarded(const char* routine, const std::function<Status(const Arguments&)>& call) noexcept;

/// The same for call(arguments, zero), with a zero of the type of `main`.
template <class Call>
tegula_status typed(const char* routine, const char* name, const tegula_matrix& main,
                    const Call& call) noexcept {
  const auto dispatch = [&](const Arguments& x) {
    return x.with_type(name, main.type, [&](auto zero) { return call(x, zero); });
  };
  return guarded(routine, std::ref(dispatch));
}

}  // namespace tegula::c
