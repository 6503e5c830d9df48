#include "src/bindings/python/entrywise.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "src/bindings/python/stacks.hpp"

namespace tegula::python {
namespace {

/// A stack as it lies in memory: each member is a sequence of lines, which are its rows or its columns.
template <class T>
class Lines {
 public:
  explicit Lines(const StackView<T>& stack)
      : are_rows(stack.first().layout() == Layout::row_major),
        count(are_rows ? stack.first().rows() : stack.first().cols()),
        length(are_rows ? stack.first().cols() : stack.first().rows()),
        data_(stack.first().data()),
        ld_(stack.first().ld()),
        stride_(stack.stride()) {}

  T* line(Index member, Index j) const { return data_ + member * stride_ + j * ld_; }

  /// The range of line j that lies in a triangle, and at least `distance` from the diagonal.
  std::pair<Index, Index> range(Index j, Uplo uplo, Index distance) const {
    if ((uplo == Uplo::lower) != are_rows) return {std::min(j + distance, length), length};
    return {0, std::clamp<Index>(j - distance + 1, 0, length)};
  }

  const bool are_rows;
  const Index count;
  const Index length;

 private:
  T* data_;
  Index ld_;
  Index stride_;
};

template <Scalar T>
Real<T> modulus(T x) {
  if constexpr (is_complex<T>) {  // hypot is slow, and needed only near the ends of the range
    const Real<T> square = x.real() * x.real() + x.imag() * x.imag();
    if (std::isnormal(square)) return std::sqrt(square);
  }
  return std::abs(x);
}

/// The larger one, or NaN if either is.
template <class R>
R larger(R a, R b) {
  return std::isnan(b) ? b : std::max(a, b);
}

template <Scalar T>
Real<T> one_norm(const Lines<T>& a, Index member, std::vector<Real<T>>& sums) {
  Real<T> norm = 0;
  for (Index j = 0; j < a.count; ++j) {
    const T* const line = a.line(member, j);
    if (a.are_rows) {
      for (Index i = 0; i < a.length; ++i) sums[i] += modulus(line[i]);
    } else {
      Real<T> sum = 0;
      for (Index i = 0; i < a.length; ++i) sum += modulus(line[i]);
      norm = larger(norm, sum);
    }
  }
  for (Real<T>& sum : sums) norm = larger(norm, std::exchange(sum, 0));
  return norm;
}

template <Scalar T>
Real<T> hermitian_one_norm(const Lines<T>& a, Index member, Uplo uplo, std::vector<Real<T>>& sums) {
  for (Index j = 0; j < a.count; ++j) {
    const T* const line = a.line(member, j);
    const auto [begin, end] = a.range(j, uplo, 1);
    Real<T> sum = std::abs(std::real(line[j]));
    for (Index i = begin; i < end; ++i) {
      sum += modulus(line[i]);
      sums[i] += modulus(line[i]);
    }
    sums[j] += sum;
  }
  Real<T> norm = 0;
  for (Real<T>& sum : sums) norm = larger(norm, std::exchange(sum, 0));
  return norm;
}

/// With `uplo`, they are those of the Hermitian matrices in that triangle.
void find_one_norms(nb::handle a_object, std::optional<Word> uplo, nb::handle norms_object) {
  const Stack a = input_stack("a", a_object);
  const Array norms = output("norms", norms_object);
  const std::optional<Uplo> triangle = uplo ? std::optional(to_uplo("uplo", *uplo)) : std::nullopt;
  run(a, [&]<class T>() {
    const StackView<T> stack = a.matrix<T>();
    const Lines<T> lines(stack);
    if (triangle && lines.count != lines.length) refuse("a", "must have square members");
    if (norms.rows() != stack.count()) refuse("norms", "must have an entry for each member");
    std::vector<Real<T>> sums(lines.are_rows || triangle ? lines.length : 0);  // zeros between members
    Index member = 0;
    for (Real<T>& norm : norms.vector<Real<T>>()) {
      norm = triangle ? hermitian_one_norm(lines, member, *triangle, sums) : one_norm(lines, member, sums);
      ++member;
    }
  });
}

/// Zeros a triangle's entries that lie at least `distance`, which is not negative, from the diagonal.
void clear_members(nb::handle a_object, Word uplo, Index distance) {
  const Stack a = output_stack("a", a_object);
  const Uplo triangle = to_uplo("uplo", uplo);
  run(a, [&]<class T>() {
    const StackView<T> stack = a.matrix<T>();
    const Lines<T> lines(stack);
    // Tiny members go in groups that fit the cache, so that the inner loop is a long one.
    const Index group = lines.count * lines.length <= 64 ? 32 : 1;
    for (Index first = 0; first < stack.count(); first += group) {
      const Index last = std::min(first + group, stack.count());
      for (Index j = 0; j < lines.count; ++j) {
        const auto [begin, end] = lines.range(j, triangle, distance);
        if (group == 1) {
          std::fill(lines.line(first, j) + begin, lines.line(first, j) + end, T(0));
          continue;
        }
        for (Index i = begin; i < end; ++i)
          for (Index member = first; member < last; ++member) lines.line(member, j)[i] = 0;
      }
    }
  });
}

}  // namespace

void define_entrywise(nb::module_& core) {
  using namespace nb::literals;
  core.def("find_one_norms", find_one_norms, "a"_a, "uplo"_a.none(), "norms"_a);
  core.def("clear_members", clear_members, "a"_a, "uplo"_a, "distance"_a);
}

}  // namespace tegula::python
