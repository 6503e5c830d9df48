#include "testing/support/spectral.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>
#include <utility>

namespace tegula::test {
namespace {

Complex junk(Trial& trial) { return trial.pick({Complex(not_a_number, not_a_number), Complex(777, 777)}); }
Index slack(Trial& trial) { return trial.pick({0, 0, 2}); }
Index one_fewer(Index n) { return std::max<Index>(n - 1, 0); }

template <class Kind>
Kind unset(Trial& trial, Index rows, Index cols = 1) {
  const Complex value = junk(trial);
  return {trial.precision(), Dense(rows, cols, value), trial.placement()};
}

template <class Kind>
Kind with_room_for(Trial& trial, Index count) {
  return unset<Kind>(trial, count + slack(trial));
}

/// A view can be narrowed to its first columns; a tile matrix stands for them as a whole.
template <class T>
MatrixView<T> first_columns(MatrixView<T> a, Index count) {
  return a.block(0, 0, a.rows(), std::min(count, a.cols()));
}
template <class T>
TileMatrix<T>& first_columns(TileMatrix<T>& a, Index /*count*/) {
  return a;
}

std::string text(Uplo uplo, Vectors vectors) {
  std::string words = uplo == Uplo::lower ? "lower" : "upper";
  if (vectors == Vectors::none) return words + ", no vectors";
  return vectors == Vectors::in_place ? words + ", in place" : words;
}

std::string text(Side side, Op op) {
  return std::string(side == Side::left ? "left" : "right") + ", op " + "NTC"[static_cast<int>(op)];
}

std::string text(const Request& request) {
  std::ostringstream out;
  out << (request.pencil ? "hegvd" : "heevd") << (request.factored ? "_factored: " : ": ")
      << text(request.uplo, request.vectors) << ", stages " << static_cast<int>(request.options.stages);
  if (request.pencil) out << ", pencil " << static_cast<int>(*request.pencil);
  if (const auto* range = std::get_if<IndexRange>(&request.options.subset)) {
    out << ", indices [" << range->begin << ", " << range->end << ")";
  }
  if (const auto* range = std::get_if<ValueRange>(&request.options.subset)) {
    out << ", values (" << range->lower << ", " << range->upper << "]";
  }
  if (request.room) out << ", room for " << *request.room;
  return out.str();
}

/// Without `z`, the eigenvalues alone.
template <class A, class B, class W, class... Z>
auto eigensolver(const Request& request, A& a, B& b, W& w, Z&&... z) {
  if (!request.pencil) return heevd(request.uplo, a, w, z..., request.options);
  if (request.factored) return hegvd_factored(*request.pencil, request.uplo, a, b, w, z..., request.options);
  return hegvd(*request.pencil, request.uplo, a, b, w, z..., request.options);
}

bool is_finite(const Dense& a) { return std::isfinite(norm_of(a, Norm::max)); }

void expect_ascending(const Dense& values) {
  for (Index i = 1; i < values.rows(); ++i) {
    ASSERT_LE(values(i - 1, 0).real(), values(i, 0).real()) << "value " << i << " is out of order";
  }
}

}  // namespace

std::vector<Size> spectral_sizes() {
  std::vector<Size> sizes = edge_sizes();
  sizes.insert(sizes.end(), {{31},
                             {33},
                             {34},
                             {63},
                             {64},
                             {66},
                             {67, 7},
                             {127, 64},
                             {128, 64},
                             {130, 64},
                             {131, 24},
                             {257, {}, 257, 17},
                             {290, 128, 290, 9},
                             {391, {}, 391, 70}});
  return sizes;
}

Dense column(Index n, const std::function<double(Index)>& entry) {
  Dense values(n, 1);
  for (Index i = 0; i < n; ++i) values(i, 0) = entry(i);
  return values;
}

Dense tridiagonal(const Dense& d, const Dense& e) {
  Dense t = diagonal(d);
  for (Index i = 0; i < e.rows(); ++i) t(i + 1, i) = t(i, i + 1) = e(i, 0);
  return t;
}

Dense diagonal(const Dense& d) {
  Dense a(d.rows(), d.rows());
  for (Index i = 0; i < d.rows(); ++i) a(i, i) = d(i, 0);
  return a;
}

PlacedMatrix overwritten(Trial& trial, Uplo uplo, Dense a) {
  const Complex value = junk(trial);
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) {
      if (!contains(part_of(uplo), i, j)) a(i, j) = value;
    }
  }
  return trial.operand(a);
}

Reduced run_hetrd(Trial& trial, Uplo uplo, const Dense& a) {
  trial.note("hetrd: " + text(uplo, Vectors::apart));
  const Index n = a.rows();
  PlacedMatrix stored = trial.operand(a, uplo);
  auto d = with_room_for<Reals>(trial, n);
  auto e = with_room_for<Reals>(trial, one_fewer(n));
  auto tau = with_room_for<Scalars>(trial, one_fewer(n));
  const Status status = trial.call([&](auto&... x) { return hetrd(uplo, x...); }, stored, d, e, tau).status;
  EXPECT_TRUE(status.ok() || stored.unchanged()) << "A has changed in a call that failed";
  const Index done = status.ok() ? n : 0;
  return {{d.read(done), e.read(one_fewer(done)), stored.read(), tau.read(one_fewer(done))}, status};
}

Reduced run_hetrd_2stage(Trial& trial, Uplo uplo, const Dense& a, Vectors q) {
  trial.note("hetrd_2stage: " + text(uplo, q));
  const Index n = a.rows();
  const Index order = q == Vectors::none ? 0 : n;
  auto d = with_room_for<Reals>(trial, n);
  auto e = with_room_for<Reals>(trial, one_fewer(n));
  auto tau = with_room_for<Scalars>(trial, one_fewer(order));
  PlacedMatrix reflectors =
      q == Vectors::in_place ? overwritten(trial, uplo, a) : unset<PlacedMatrix>(trial, order, order);
  Status status;
  if (q == Vectors::in_place) {
    const auto routine = [&](auto& x, auto& y, auto& z, auto& t) {
      return hetrd_2stage(uplo, x, y, z, x, t);
    };
    status = trial.call(routine, reflectors, d, e, tau).status;
  } else {
    const PlacedMatrix stored = trial.operand(a, uplo);
    const auto routine = [&](auto& x, auto& y, auto& z, auto&... rest) {
      return q == Vectors::none ? hetrd_2stage(uplo, x, y, z) : hetrd_2stage(uplo, x, y, z, rest...);
    };
    status = trial.call(routine, stored, d, e, reflectors, tau).status;
  }
  const Index done = status.ok() ? n : 0;
  const Index kept = std::min(done, order);
  return {{d.read(done), e.read(one_fewer(done)), reflectors.read(kept, kept), tau.read(one_fewer(kept))},
          status};
}

Dense run_unmtr(Trial& trial, Side side, Uplo uplo, Op op, const Reduction& reduction, const Dense& c) {
  trial.note("unmtr: " + text(uplo, Vectors::apart) + ", " + text(side, op));
  const PlacedMatrix a = trial.operand(reduction.reflectors, uplo);
  const Scalars tau(trial.precision(), reduction.tau, trial.placement());
  PlacedMatrix product = trial.operand(c);
  trial.call([&](auto&... x) { unmtr(side, uplo, op, x...); }, a, tau, product);
  return product.read();
}

Dense run_unmtr_2stage(Trial& trial, Side side, Op op, const Reduction& reduction, const Dense& c) {
  trial.note("unmtr_2stage: " + text(side, op));
  const PlacedMatrix q = trial.operand(reduction.reflectors);
  const Scalars tau(trial.precision(), reduction.tau, trial.placement());
  PlacedMatrix product = trial.operand(c);
  trial.call([&](auto&... x) { unmtr_2stage(side, op, x...); }, q, tau, product);
  return product.read();
}

ValueRange interval_of(const Dense& spectrum, IndexRange range, double far) {
  const Index n = spectrum.rows();
  const double beyond = 2 * norm_of(spectrum, Norm::max) + 1;
  const auto before = [&](Index i, double share) {
    const double left = i == 0 ? -beyond : spectrum(i - 1, 0).real();
    return std::lerp(left, i == n ? beyond : spectrum(i, 0).real(), share);
  };
  return {range.begin == 0 ? -far : before(range.begin, 0.4), range.end == n ? far : before(range.end, 0.6)};
}

Request any_request(Trial& trial) {
  return {.uplo = trial.pick({Uplo::lower, Uplo::upper}),
          .vectors = trial.pick({Vectors::apart, Vectors::apart, Vectors::in_place}),
          .options = {.stages = trial.cycle({Stages::one, Stages::two})}};
}

Solved solve(Trial& trial, const Request& request, const Dense& a, const Dense& b) {
  trial.note(text(request));
  const Index n = a.rows();
  const bool apart = request.vectors == Vectors::apart;
  const bool in_place = request.vectors == Vectors::in_place;
  const auto* indices = std::get_if<IndexRange>(&request.options.subset);
  const Index room = request.room.value_or(indices != nullptr ? indices->end - indices->begin : n);
  // Of a given room, either output may be the limit.
  const bool z_limits = request.room && apart && trial.pick({false, true});
  const Index values = room + (request.room && !z_limits ? 0 : slack(trial));
  const Index columns = room + (z_limits ? 0 : slack(trial));
  auto w = unset<Reals>(trial, values);
  PlacedMatrix factor = request.pencil ? trial.operand(b, request.uplo) : PlacedMatrix(trial.precision(), {});
  PlacedMatrix z =
      in_place ? overwritten(trial, request.uplo, a) : unset<PlacedMatrix>(trial, n, apart ? columns : 0);
  Result result;
  if (in_place) {
    const auto routine = [&](auto& x, auto&... rest) {
      return eigensolver(request, x, rest..., first_columns(x, columns));
    };
    result = trial.call(routine, z, factor, w);
  } else {
    const PlacedMatrix stored = trial.operand(a, request.uplo);
    const auto routine = [&](auto& x, auto& y, auto& lambda, auto& v) {
      return apart ? eigensolver(request, x, y, lambda, v) : eigensolver(request, x, y, lambda);
    };
    result = trial.call(routine, stored, factor, w, z);
  }
  EXPECT_TRUE(!request.factored || factor.unchanged()) << "the factor has changed";
  EXPECT_TRUE(result.status.ok() || result.count == 0) << "a failure gives " << result.count << " values";
  const EigenStatus status(result.status, result.count);
  const bool overflow = status.outcome() == Outcome::not_finite && is_finite(a) && is_finite(b);
  if (overflow) return {{}, status, factor.read()};
  const Index vectors = request.vectors == Vectors::none ? 0 : result.count;
  return {{w.read(result.count), z.read(n, vectors)}, status, factor.read()};
}

void expect_reduction(Precision precision, const Dense& a, const Reduction& reduction, const Dense& q) {
  EXPECT_LT(orthogonality_ratio(precision, q), threshold);
  EXPECT_LT(difference_ratio(precision, q * tridiagonal(reduction.d, reduction.e) * adjoint(q), a,
                             static_cast<double>(a.rows()) * norm_of(a)),
            threshold);
}

void expect_same_but_for_rounding(Precision precision, const Dense& a, const Dense& result,
                                  const Dense& expected, const char* name) {
  // Each column passes its errors on to all later ones, so they grow faster than the backward error does.
  const double scale = static_cast<double>(a.rows()) * std::max(norm_of(a), 1.0);
  EXPECT_LE(norm_of(result - expected, Norm::max), threshold * scale * epsilon(precision)) << name;
}

void expect_values(Precision precision, const Dense& values, const Dense& spectrum, Index first) {
  ASSERT_LE(first + values.rows(), spectrum.rows());
  expect_ascending(values);
  const double scale = std::sqrt(static_cast<double>(spectrum.rows())) * norm_of(spectrum, Norm::max);
  EXPECT_LE(norm_of(values - spectrum.block(first, 0, values.rows(), 1), Norm::max),
            threshold * scale * epsilon(precision));
}

void expect_phases(Precision precision, const Dense& vectors) {
  // Between these two bounds, an entry may or may not count as the largest.
  const double surely = 1 - std::sqrt(epsilon(precision)) / 4;
  const double perhaps = 1 - std::sqrt(epsilon(precision)) * 4;
  for (Index j = 0; j < vectors.cols(); ++j) {
    const double largest = norm_of(vectors.block(0, j, vectors.rows(), 1), Norm::max);
    bool found = false;
    for (Index i = 0; i < vectors.rows() && !found; ++i) {
      const Complex entry = vectors(i, j);
      found = entry.imag() == 0 && entry.real() >= perhaps * largest;
      if (std::norm(entry) >= std::pow(surely * largest, 2)) break;
    }
    ASSERT_TRUE(found) << "the largest entry of vector " << j << " is not real and positive";
  }
}

void expect_eigenpairs(Precision precision, const Dense& a, const Solved& solved, Index count) {
  ASSERT_TRUE(solved.status.ok()) << solved.status.message();
  EXPECT_EQ(solved.status.info(), 0);
  ASSERT_EQ(solved.status.count(), count);
  expect_ascending(solved.values);
  if (solved.vectors.cols() == 0) return;
  EXPECT_LT(eigen_ratio(precision, a, solved), threshold);
  EXPECT_LT(orthogonality_ratio(precision, solved.vectors), threshold);
  expect_phases(precision, solved.vectors);
}

bool same_bits(const Dense& a, const Dense& b) {
  const std::size_t bytes = a.entries().size() * sizeof(Complex);
  return a.rows() == b.rows() && a.cols() == b.cols() &&
         (bytes == 0 || std::memcmp(a.entries().data(), b.entries().data(), bytes) == 0);
}

}  // namespace tegula::test
