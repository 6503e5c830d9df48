// Very wide and very tall operands. Their entries repeat along the long side, so the same call on two periods
// gives the expected results.
#include <gtest/gtest.h>
#include <malloc.h>

#include <chrono>
#include <cmath>
#include <deque>
#include <thread>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

constexpr Index period = 97;
constexpr Index brief = 2 * period;
constexpr Index lengthy = 4000 * period;

/// The most that the heap grows while `call` runs. OpenBLAS maps its own buffers, which do not count.
double heap_growth(const std::function<void()>& call) {
  const auto in_use = [] {
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
  };
  const double before = in_use();
  double most = before;
  {
    const std::jthread watcher([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1)))
        most = std::max(most, in_use());
    });
    call();
  }
  return most - before;
}

struct Variant {
  const char* name;
  Layout layout = Layout::column_major;
  bool tile_tier = false;
  std::optional<Index> tile = {};
};

using View = MatrixView<double>;

/// The operands of one call, whose long side has this length.
class Problem {
 public:
  Problem(const Variant& variant, Index length) : variant_(variant), length_(length) {}

  Index length() const { return length_; }
  double periods() const { return static_cast<double>(length_) / period; }

  View matrix(Index rows, Index cols) {
    const View view(arrays_.emplace_back(rows * cols).data(), rows, cols, variant_.layout);
    const Dense pattern = Random(Precision::d, arrays_.size()).matrix(period, period);
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) view(i, j) = pattern(i % period, j % period).real();
    }
    return view;
  }
  View wide(Index rows) { return matrix(rows, length_); }
  View tall(Index cols) { return matrix(length_, cols); }
  /// Either triangle is that of a positive definite matrix.
  View square(Index n) {
    const View view = matrix(n, n);
    for (Index i = 0; i < n; ++i) view(i, i) = static_cast<double>(n + 1);
    return view;
  }
  std::span<double> vector(Index size) { return arrays_.emplace_back(size, 0.25); }
  std::span<Index> pivots(Index size) {
    pivots_.assign(size, size);
    return pivots_;
  }

  /// Calls the routine on the views or on tile matrices, and checks what that takes.
  template <class Routine, class... Operands>
  void call(const Routine& routine, Operands... operands) {
    reset_statistics();
    const double growth = heap_growth([&] {
      if (!variant_.tile_tier) return settle(routine, operands...);
      std::tuple tiles{tile_matrix(operands)...};
      std::apply([&](auto&... each) { settle(routine, each...); }, tiles);
      std::apply([](auto&... each) { (each.wait(), ...); }, tiles);
    });
    double bytes = 0;
    for (const std::vector<double>& array : arrays_)
      bytes += static_cast<double>(array.size() * sizeof(double));
    constexpr double for_any_call = 32 << 20;
    // A GPU's driver takes more as it loads its kernels.
    EXPECT_TRUE(!gpus().empty() || growth < 3 * bytes + for_any_call) << growth << " bytes for " << bytes;
    Index tasks = 0;
    for (const auto& [device, count] : statistics().tasks) tasks += count;
    EXPECT_LT(tasks, 3000);
  }

  double value = 0;  ///< that the routine has returned

 private:
  template <class T>
  static TileMatrix<T> tile_matrix(MatrixView<T> view) {
    return TileMatrix<T>(view);
  }
  template <class T>
  static TileMatrix<T> tile_matrix(std::span<T> span) {
    return TileMatrix<T>(span);
  }

  void take(double returned) { value = returned; }
  static void take(const Status& status) { EXPECT_TRUE(status.ok()) << status.message(); }
  template <class T>
  void take(Pending<T> pending) {
    take(pending.get());
  }
  template <class Routine, class... Operands>
  void settle(const Routine& routine, Operands&... operands) {
    if constexpr (std::is_void_v<decltype(routine(operands...))>) {
      routine(operands...);
    } else {
      take(routine(operands...));
    }
  }

  Variant variant_;
  Index length_;
  std::deque<std::vector<double>> arrays_;
  std::vector<Index> pivots_;
};

class Thin : public ::testing::TestWithParam<Variant> {
 protected:
  /// `run` returns a result that repeats after its first period, or that does not depend on the length.
  static void check(const std::function<View(Problem&)>& run) {
    const ScopedTile tile(GetParam().tile);
    start();
    Problem small(GetParam(), brief);
    Problem large(GetParam(), lengthy);
    const View expected = run(small);
    const View found = run(large);
    const auto place = [](Index i) { return i < period ? i : period + i % period; };
    Index wrong = 0;
    for (Index j = 0; j < found.cols(); ++j) {
      for (Index i = 0; i < found.rows(); ++i)
        wrong += std::abs(found(i, j) - expected(place(i), place(j))) < 1e-9 ? 0 : 1;
    }
    EXPECT_EQ(wrong, 0);
  }
};

INSTANTIATE_TEST_SUITE_P(, Thin,
                         ::testing::Values(Variant{"Views"}, Variant{"RowMajor", Layout::row_major},
                                           Variant{"TileMatrices", Layout::column_major, true},
                                           Variant{"SmallTiles", Layout::row_major, true, 8}),
                         [](const auto& each) { return std::string(each.param.name); });

/// The moduli of its entries, over a divisor.
View divided(View a, double divisor) {
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) a(i, j) = std::abs(a(i, j)) / divisor;
  }
  return a;
}

/// Of a routine that takes a square and then a wide result.
template <class Routine>
std::function<View(Problem&)> on_many_columns(Routine routine) {
  return [=](Problem& p) {
    const View b = p.wide(3);
    p.call(routine, p.square(3), b);
    return b;
  };
}

TEST_P(Thin, SolvesWithManyRightHandSides) {
  check(on_many_columns([](auto&... x) { return posv(Uplo::lower, x...); }));
  check(on_many_columns([](auto&... x) { potrs<double>(Uplo::upper, x...); }));
  check(on_many_columns([](auto&... x) { return gels(Op::none, x...); }));
  check([](Problem& p) {
    const View b = p.wide(3);
    p.call([](auto&... x) { return gesv<double>(x...); }, p.square(3), p.pivots(3), b);
    return b;
  });
  check([](Problem& p) {
    const View b = p.wide(3);
    p.call([](auto&... x) { getrs<double>(Op::transpose, x...); }, p.square(3), p.pivots(3), b);
    return b;
  });
  check([](Problem& p) {
    const View solution = p.wide(3);
    p.call([](auto&... x) { return gesv_mixed<double>(x...); }, p.square(3), p.pivots(3), p.wide(3),
           solution);
    return solution;
  });
}

TEST_P(Thin, Products) {
  check(on_many_columns(
      [](auto&... x) { trsm<double>(Side::left, Uplo::lower, Op::none, Diag::unit, 2, x...); }));
  check(on_many_columns(
      [](auto&... x) { trmm<double>(Side::left, Uplo::upper, Op::none, Diag::unit, 2, x...); }));
  check([](Problem& p) {
    const View product = p.tall(3);
    p.call([](auto& a, auto& b, auto& c) { gemm<double>(Op::none, Op::none, 1, a, b, 1, c); }, p.tall(2),
           p.matrix(2, 3), product);
    return product;
  });
  check([](Problem& p) {
    const View product = p.tall(3);
    p.call([](auto& a, auto& b, auto& c) { hemm<double>(Side::right, Uplo::lower, 1, a, b, 2, c); },
           p.square(3), p.tall(3), product);
    return product;
  });
}

TEST_P(Thin, ProductsWithALongInnerSide) {
  check([](Problem& p) {
    const View product = p.matrix(3, 2);
    p.call([&](auto& a, auto& b, auto& c) { gemm<double>(Op::none, Op::none, 1 / p.periods(), a, b, 1, c); },
           p.wide(3), p.tall(2), product);
    return product;
  });
  check([](Problem& p) {
    const View sum = p.square(3);
    p.call([&](auto& a, auto& c) { herk<double>(Uplo::lower, Op::adjoint, 1 / p.periods(), a, 1, c); },
           p.tall(3), sum);
    return sum;
  });
}

TEST_P(Thin, CopiesAndNorms) {
  check([](Problem& p) {
    const View b = p.tall(3).transposed();
    p.call([](auto&... x) { tegula::copy<double>(x...); }, p.wide(3), b);
    return b;
  });
  check([](Problem& p) {
    const View a = p.wide(3);
    p.call([](auto& x) { tegula::fill<double>(2, 3, x, Part::upper); }, a);
    return a;
  });
  for (const Norm kind : {Norm::one, Norm::infinity, Norm::frobenius}) {
    check([&](Problem& p) {
      p.call([&](auto& a) { return norm(kind, a); }, p.wide(3));
      const View result = p.matrix(1, 1);
      result(0, 0) = p.value;
      return divided(result, kind == Norm::one ? 1 : std::pow(p.periods(), kind == Norm::infinity ? 1 : 0.5));
    });
  }
}

TEST_P(Thin, WideFactorizations) {
  check([](Problem& p) {
    const View a = p.wide(8);
    p.call([](auto&... x) { return getrf<double>(x...); }, a, p.pivots(8));
    return a;
  });
  check([](Problem& p) {
    const View a = p.wide(8);
    p.call([](auto&... x) { geqrf<double>(x...); }, a, p.vector(8));
    return a;
  });
  check([](Problem& p) {
    const View c = p.wide(3);
    p.call([](auto&... x) { unmqr<double>(Side::left, Op::adjoint, x...); }, p.square(3), p.vector(3), c);
    return c;
  });
}

TEST_P(Thin, TallFactorizations) {
  check([](Problem& p) {
    const View a = p.tall(8);
    p.call([](auto&... x) { return getrf<double>(x...); }, a, p.pivots(8));
    return a;
  });
  check([](Problem& p) {
    const View a = p.tall(8);
    p.call([](auto&... x) { geqrf<double>(x...); }, a, p.vector(8));
    return divided(a.block(0, 7, 8, 1), std::sqrt(p.periods()));
  });
}

TEST_P(Thin, LeastSquaresAndSingularValues) {
  for (const bool is_wide : {false, true}) {
    check([&](Problem& p) {
      const View b = p.tall(1);
      p.call([&](auto&... x) { return gels(is_wide ? Op::adjoint : Op::none, x...); },
             is_wide ? p.wide(5) : p.tall(5), b);
      return b.block(0, 0, 5, 1);
    });
    check([&](Problem& p) {
      const View a = is_wide ? p.wide(3) : p.tall(3);
      const std::span<double> s = p.vector(3);
      p.call([](auto&... x) { return gesvd<double>(x...); }, a, s, p.matrix(a.rows(), 3),
             p.matrix(3, a.cols()));
      return divided(View(s.data(), 3, 1), std::sqrt(p.periods()));
    });
  }
}

TEST(EmptyMatrix, CostsNothingHoweverWide) {
  const View none(nullptr, 0, 0);
  const View wide(nullptr, 0, Index{1} << 40);
  tegula::fill(1, 1, wide);
  EXPECT_EQ(norm(Norm::frobenius, wide), 0);
  EXPECT_EQ(norm(Norm::infinity, wide.transposed()), 0);
  EXPECT_TRUE(getrf(wide, {}).ok());
  EXPECT_TRUE(gesv(none, {}, wide).ok());
  EXPECT_TRUE(gels(Op::none, none, wide).ok());
  EXPECT_TRUE(gesvd(wide, {}).ok());
}

}  // namespace
}  // namespace tegula::test
