// Each C function on stacks must do what single calls do to the members, to rounding.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <tegula.h>

#include <array>
#include <cmath>
#include <vector>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

using ::testing::HasSubstr;

constexpr Index count = 4;
constexpr Index order = 6;
/// The entries that each member has to itself, gaps included.
constexpr Index room = 2 * (order + 1) * order + 3;

enum class Form { padded, row_major, gaps, backwards, list };
constexpr std::array forms{Form::padded, Form::row_major, Form::gaps, Form::backwards, Form::list};

template <class T>
constexpr int type_code = std::is_integral_v<T>
                              ? TEGULA_INT64
                              : TEGULA_FLOAT + (sizeof(Real<T>) == 8 ? 1 : 0) + (is_complex<T> ? 2 : 0);

/// Random members with a dominant diagonal. Those of a list are of different orders.
template <class T>
class Stacked {
 public:
  /// `cols` is 0 for square members.
  Stacked(Form form, Index cols, std::uint64_t seed) : form_(form), cols_(cols), entries_(count * room) {
    if constexpr (Scalar<T>) {
      Random random(Precision::c, seed);
      for (T& entry : entries_) entry = static_cast<T>(Number{random.number()});
      for (Index k = 0; k < count && cols == 0; ++k) {
        for (Index i = 0; i < rows(k); ++i) at(k, i, i) = static_cast<Real<T>>(8 + 4 * i);
      }
    }
  }

  T& at(Index k, Index i, Index j) {
    const auto [down, across] = steps();
    return entries_[(form_ == Form::backwards ? count - 1 - k : k) * room + i * down + j * across];
  }

  void scale(Real<T> factor) {
    for (T& entry : entries_) entry *= factor;
  }

  tegula_matrix operator[](Index k) {
    const auto [down, across] = steps();
    tegula_matrix member{&at(k, 0, 0),
                         rows(k),
                         cols_ > 0 ? cols_ : rows(k),
                         std::max(down, across),
                         type_code<T>,
                         down > 1 ? TEGULA_ROW_MAJOR : TEGULA_COLUMN_MAJOR,
                         nullptr,
                         {}};
    if (form_ == Form::gaps || form_ == Form::backwards) {
      member.layout = TEGULA_STRIDED;
      member.details = {{down * size, across * size}, nullptr, 0, 0};
    }
    return member;
  }

  tegula_stack stack() {
    if (form_ == Form::list) {
      for (Index k = 0; k < count; ++k) list_.at(k) = (*this)[k];
      return tegula_list_stack(list_.data(), count);
    }
    const Index unit = form_ == Form::gaps ? size : form_ == Form::backwards ? -size : 1;
    return tegula_strided_stack((*this)[0], count, room * unit);
  }

  /// The largest difference of any entries or gaps, or of their moduli. NaN counts as infinite.
  double distance(const Stacked& other, bool of_moduli = false) const {
    double largest = 0;
    for (Index i = 0; i < count * room; ++i) {
      const T x = entries_[i];
      const T y = other.entries_[i];
      const auto difference =
          static_cast<double>(of_moduli ? std::abs(std::abs(x) - std::abs(y)) : std::abs(x - y));
      largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
    }
    return largest;
  }

 private:
  static constexpr Index size = sizeof(T);

  Index rows(Index k) const { return form_ == Form::list ? order - k : order; }

  std::pair<Index, Index> steps() const {
    if (form_ == Form::row_major && cols_ != 1) return {order + 1, 1};
    if (form_ == Form::gaps) return {2, 2 * (order + 1)};
    return {1, order + 1};
  }

  Form form_;
  Index cols_;
  std::vector<T> entries_;
  std::array<tegula_matrix, count> list_{};
};

/// The arguments of any routine.
template <Scalar T>
struct Operands {
  explicit Operands(Form form)
      : a(form, 0, 1),
        b(form, 0, 2),
        z(form, 0, 3),
        x(form, 2, 4),
        tau(form, 1, 5),
        w(form, 1, 6),
        pivots(form == Form::gaps ? Form::padded : form, 1, 0) {}

  double distance(const Operands& other, bool may_differ_in_phase = false) const {
    return std::max({a.distance(other.a), b.distance(other.b, may_differ_in_phase),
                     z.distance(other.z, may_differ_in_phase), x.distance(other.x), tau.distance(other.tau),
                     w.distance(other.w), pivots.distance(other.pivots)});
  }

  Stacked<T> a, b, z, x, tau;
  Stacked<Real<T>> w;
  Stacked<Index> pivots;
};

/// The operands as C takes them: all their members, or one.
template <class View>
struct Views {
  View a, b, z, x, tau, w, pivots;
};
using All = Views<tegula_stack>;
using One = Views<tegula_matrix>;

Index* pivots_of(const One& s) { return static_cast<Index*>(s.pivots.data); }

template <Scalar T>
class Comparison {
 public:
  explicit Comparison(Form form) : form_(form), stacked_(form), single_(form) {}

  /// Goes on from the results of the last call.
  void then(const char* routine, const std::function<tegula_status(const All&, tegula_outcome*)>& on_all,
            const std::function<tegula_status(const One&)>& on_one, bool may_differ_in_phase = false) {
    SCOPED_TRACE(routine);
    const Operands<T> before = single_;
    std::array<tegula_outcome, count> outcomes{};
    outcomes.fill({-1, -1});
    auto& [a, b, z, x, tau, w, pivots] = stacked_;
    ASSERT_EQ(on_all({a.stack(), b.stack(), z.stack(), x.stack(), tau.stack(), w.stack(), pivots.stack()},
                     outcomes.data()),
              TEGULA_SUCCESS)
        << tegula_last_error();
    for (Index k = 0; k < count; ++k) {
      Operands<T>& s = single_;
      EXPECT_EQ(on_one({s.a[k], s.b[k], s.z[k], s.x[k], s.tau[k], s.w[k], s.pivots[k]}), TEGULA_SUCCESS);
      EXPECT_TRUE(outcomes.at(k).status == TEGULA_SUCCESS && outcomes.at(k).info == 0);
    }
    EXPECT_LT(stacked_.distance(single_, may_differ_in_phase),
              2000 * std::numeric_limits<Real<T>>::epsilon());
    EXPECT_GT(before.distance(single_), 0.1);
  }

  Comparison& afresh() {
    stacked_ = single_ = Operands<T>(form_);
    return *this;
  }

  /// So that A B is about as large as A, for which the tolerance is meant.
  Comparison& with_small_b() {
    stacked_.b.scale(Real<T>{1} / 16);
    single_.b.scale(Real<T>{1} / 16);
    return *this;
  }

 private:
  Form form_;
  Operands<T> stacked_;
  Operands<T> single_;
};

using Outcomes = tegula_outcome*;

template <Scalar T>
void compare_systems(Comparison<T>& both) {
  both.afresh().then(
      "potrf", [](const All& s, Outcomes o) { return tegula_potrf_stack(TEGULA_UPPER, s.a, o); },
      [](const One& s) { return tegula_potrf(TEGULA_UPPER, s.a); });
  both.then(
      "potrs", [](const All& s, Outcomes o) { return tegula_potrs_stack(TEGULA_UPPER, s.a, s.x, o); },
      [](const One& s) { return tegula_potrs(TEGULA_UPPER, s.a, s.x); });
  both.then(
      "potri", [](const All& s, Outcomes o) { return tegula_potri_stack(TEGULA_UPPER, s.a, o); },
      [](const One& s) { return tegula_potri(TEGULA_UPPER, s.a); });
  both.afresh().then(
      "posv", [](const All& s, Outcomes o) { return tegula_posv_stack(TEGULA_LOWER, s.a, s.x, o); },
      [](const One& s) { return tegula_posv(TEGULA_LOWER, s.a, s.x); });
  both.afresh().then(
      "getrf", [](const All& s, Outcomes o) { return tegula_getrf_stack(s.a, s.pivots, o); },
      [](const One& s) { return tegula_getrf(s.a, pivots_of(s)); });
  both.then(
      "getrs",
      [](const All& s, Outcomes o) { return tegula_getrs_stack(TEGULA_ADJOINT, s.a, s.pivots, s.x, o); },
      [](const One& s) { return tegula_getrs(TEGULA_ADJOINT, s.a, pivots_of(s), s.x); });
  both.then(
      "getri", [](const All& s, Outcomes o) { return tegula_getri_stack(s.a, s.pivots, o); },
      [](const One& s) { return tegula_getri(s.a, pivots_of(s)); });
  both.afresh().then(
      "gesv", [](const All& s, Outcomes o) { return tegula_gesv_stack(s.a, s.pivots, s.x, o); },
      [](const One& s) { return tegula_gesv(s.a, pivots_of(s), s.x); });
  const T alpha = Number{{2, -1}};
  both.afresh().then(
      "trsm",
      [&](const All& s, Outcomes o) {
        return tegula_trsm_stack(TEGULA_RIGHT, TEGULA_UPPER, TEGULA_TRANSPOSE, TEGULA_NON_UNIT, &alpha, s.a,
                                 s.b, o);
      },
      [&](const One& s) {
        return tegula_trsm(TEGULA_RIGHT, TEGULA_UPPER, TEGULA_TRANSPOSE, TEGULA_NON_UNIT, &alpha, s.a, s.b);
      });
}

template <Scalar T>
void compare_decompositions(Comparison<T>& both) {
  both.afresh().then(
      "geqrf", [](const All& s, Outcomes o) { return tegula_geqrf_stack(s.a, s.tau, o); },
      [](const One& s) { return tegula_geqrf(s.a, s.tau); });
  both.then(
      "ungqr", [](const All& s, Outcomes o) { return tegula_ungqr_stack(2, s.a, s.tau, o); },
      [](const One& s) { return tegula_ungqr(2, s.a, s.tau); });
  both.afresh().then(
      "gels", [](const All& s, Outcomes o) { return tegula_gels_stack(TEGULA_NONE, s.a, s.x, nullptr, o); },
      [](const One& s) { return tegula_gels(TEGULA_NONE, s.a, s.x, nullptr); });
  both.afresh().then(
      "singular values",
      [](const All& s, Outcomes o) { return tegula_gesvd_stack(s.a, s.w, nullptr, nullptr, o); },
      [](const One& s) { return tegula_gesvd(s.a, s.w, nullptr, nullptr); });
  both.afresh().then(
      "singular vectors",
      [](const All& s, Outcomes o) { return tegula_gesvd_stack(s.a, s.w, &s.z, &s.b, o); },
      [](const One& s) { return tegula_gesvd(s.a, s.w, &s.z, &s.b); }, true);
  both.afresh().then(
      "heevd in place",
      [](const All& s, Outcomes o) { return tegula_heevd_stack(TEGULA_UPPER, s.a, s.w, &s.a, nullptr, o); },
      [](const One& s) { return tegula_heevd(TEGULA_UPPER, s.a, s.w, &s.a, nullptr, nullptr); });
  both.afresh().then(
      "eigenvalues",
      [](const All& s, Outcomes o) {
        return tegula_heevd_stack(TEGULA_LOWER, s.a, s.w, nullptr, nullptr, o);
      },
      [](const One& s) { return tegula_heevd(TEGULA_LOWER, s.a, s.w, nullptr, nullptr, nullptr); });
  const tegula_eigen_options two{TEGULA_BY_INDEX, 0, 1, 3, 0, 0};
  both.afresh().then(
      "heevd of two",
      [&](const All& s, Outcomes o) { return tegula_heevd_stack(TEGULA_LOWER, s.a, s.w, &s.x, &two, o); },
      [&](const One& s) { return tegula_heevd(TEGULA_LOWER, s.a, s.w, &s.x, &two, nullptr); });
  both.afresh().with_small_b().then(
      "hegvd",
      [&](const All& s, Outcomes o) {
        return tegula_hegvd_stack(TEGULA_ABX, TEGULA_LOWER, s.a, s.b, s.w, nullptr, &two, o);
      },
      [&](const One& s) {
        return tegula_hegvd(TEGULA_ABX, TEGULA_LOWER, s.a, s.b, s.w, nullptr, &two, nullptr);
      });
}

TEST(CStacks, EveryRoutineAgreesWithSingleCallsInEachForm) {
  for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
    for (const Form form : forms) {
      SCOPED_TRACE(testing::Message() << precision << ", form " << static_cast<int>(form));
      with_type(precision, [&]<class T>(T) {
        Comparison<T> both(form);
        compare_systems(both);
        compare_decompositions(both);
      });
    }
  }
}

TEST(CStacks, MembersFailByThemselvesAndTheFirstIsNamed) {
  for (const Form form : forms) {
    SCOPED_TRACE(static_cast<int>(form));
    Operands<double> x(form);
    x.a.at(1, 2, 2) = -1;
    x.a.at(3, 0, 0) = NAN;
    Operands<double> single = x;
    std::array<tegula_outcome, count> outcomes{};
    EXPECT_EQ(tegula_posv_stack(TEGULA_LOWER, x.a.stack(), x.x.stack(), outcomes.data()),
              TEGULA_NOT_POSITIVE_DEFINITE);
    EXPECT_EQ(tegula_last_member(), 1);
    EXPECT_EQ(tegula_last_info(), 3);
    EXPECT_THAT(tegula_last_error(),
                testing::AllOf(HasSubstr("matrix 1 of the stack"), HasSubstr("count from 0")));
    for (Index k = 0; k < count; ++k) {
      EXPECT_EQ(outcomes.at(k).status, tegula_posv(TEGULA_LOWER, single.a[k], single.x[k]));
      EXPECT_EQ(outcomes.at(k).info, tegula_last_info());
    }
    EXPECT_EQ(tegula_last_member(), -1);
    EXPECT_LT(x.x.distance(single.x), 1e-14);
  }
}

TEST(CStacks, OneMatrixServesAllMembersWithTheStrideZero) {
  for (const Form form : {Form::padded, Form::gaps}) {
    Operands<double> x(form);
    Operands<double> single = x;
    const tegula_stack shared = tegula_strided_stack(x.a[0], count, 0);
    EXPECT_EQ(tegula_potrs_stack(TEGULA_LOWER, shared, x.x.stack(), nullptr), TEGULA_SUCCESS);
    for (Index k = 0; k < count; ++k)
      EXPECT_EQ(tegula_potrs(TEGULA_LOWER, single.a[0], single.x[k]), TEGULA_SUCCESS);
    EXPECT_LT(x.distance(single), 1e-14);
  }
}

TEST(CStacks, MembersMayLieAPartOfAnEntryApart) {
  struct Record {
    Complex entry;
    double other;
  };
  std::array<Record, 2> records{{{4, -1}, {9, -2}}};
  tegula_matrix first = tegula_zmatrix(records.data(), 1, 1, 1);
  first.layout = TEGULA_STRIDED;
  EXPECT_EQ(tegula_potrf_stack(TEGULA_LOWER, tegula_strided_stack(first, 2, sizeof(Record)), nullptr),
            TEGULA_SUCCESS);
  EXPECT_LT(std::abs(records[0].entry - 2.0) + std::abs(records[1].entry - 3.0), 1e-14);
  EXPECT_EQ(records[0].other, -1);
}

TEST(CStacks, SolvesWithPivotsInEachKindOfMemory) {
  for (const Memory memory : memory_kinds()) {
    const int where = TEGULA_PAGEABLE + static_cast<int>(memory);
    const std::array<double, 8> entries{0, 2, 4, 0, 1, 0, 0, 2};
    std::array<double, 4> x{8, 6, 8, 6};
    tegula_matrix a{};
    tegula_matrix p{};
    ASSERT_EQ(tegula_allocate(TEGULA_DOUBLE, 2, 4, where, -1, &a), TEGULA_SUCCESS);
    ASSERT_EQ(tegula_allocate(TEGULA_INT64, 2, 2, where, -1, &p), TEGULA_SUCCESS);
    EXPECT_EQ(tegula_copy(tegula_dmatrix(entries.data(), 2, 4, 2), a, TEGULA_ALL), TEGULA_SUCCESS);
    a.cols = 2;
    const tegula_stack factors = tegula_strided_stack(a, 2, 4);
    const tegula_stack pivots =
        tegula_strided_stack(tegula_imatrix(static_cast<Index*>(p.data), 2, 1, 2), 2, 2);
    const tegula_stack b = tegula_strided_stack(tegula_dmatrix(x.data(), 2, 1, 2), 2, 2);
    EXPECT_EQ(tegula_getrf_stack(factors, pivots, nullptr), TEGULA_SUCCESS);
    EXPECT_EQ(tegula_getrs_stack(TEGULA_NONE, factors, pivots, b, nullptr), TEGULA_SUCCESS);
    EXPECT_THAT(x, testing::ElementsAre(3, 2, 8, 3));
    EXPECT_EQ(tegula_free(a.data), TEGULA_SUCCESS);
    EXPECT_EQ(tegula_free(p.data), TEGULA_SUCCESS);
  }
}

TEST(CStacks, AnEmptyStackIsASuccess) {
  const tegula_stack none = tegula_list_stack(nullptr, 0);
  tegula_outcome outcome{-1, -1};
  EXPECT_EQ(tegula_gesv_stack(none, none, none, &outcome), TEGULA_SUCCESS);
  EXPECT_EQ(outcome.status, -1);
  const tegula_stack hollow = tegula_strided_stack(tegula_dmatrix(nullptr, 0, 0, 1), 1, 0);
  EXPECT_EQ(tegula_potrf_stack(TEGULA_LOWER, hollow, &outcome), TEGULA_SUCCESS);
  EXPECT_EQ(outcome.status, TEGULA_SUCCESS);
}

void expect_refused(tegula_status status, const char* text) {
  EXPECT_EQ(status, TEGULA_INVALID_ARGUMENT) << text;
  EXPECT_THAT(tegula_last_error(), HasSubstr(text));
}

TEST(CStacks, MisuseIsNamedAndChangesNothing) {
  Operands<double> x(Form::padded);
  const tegula_stack a = x.a.stack();
  std::array<tegula_outcome, count> outcomes{};
  outcomes.fill({-1, -1});
  const auto potrf = [&](tegula_stack stack) {
    return tegula_potrf_stack(TEGULA_LOWER, stack, outcomes.data());
  };
  expect_refused(tegula_potrf_stack(TEGULA_LEFT, a, nullptr), "'uplo'");
  expect_refused(potrf(tegula_strided_stack(a.first, -1, room)), "'a' has the negative count -1");
  expect_refused(potrf(tegula_list_stack(nullptr, 2)), "'a' has neither a list");
  expect_refused(potrf(x.x.stack()), "'a'");
  expect_refused(potrf(x.pivots.stack()), "'a' has the illegal type");
  expect_refused(tegula_posv_stack(TEGULA_LOWER, a, tegula_strided_stack(x.x[0], 3, room), nullptr),
                 "'b' has the count 3, but 'a' has 4");
  expect_refused(tegula_getrf_stack(a, x.w.stack(), nullptr),
                 "'pivots' has the type TEGULA_DOUBLE, but must have TEGULA_INT64");
  expect_refused(tegula_trsm_stack(TEGULA_LEFT, TEGULA_LOWER, TEGULA_NONE, TEGULA_UNIT, nullptr, a,
                                   x.x.stack(), nullptr),
                 "'alpha' is a null pointer");

  std::array list{x.a[0], x.a[1]};
  list[1].type = TEGULA_FLOAT;
  expect_refused(potrf(tegula_list_stack(list.data(), 2)), "'a[1]' has the type TEGULA_FLOAT");
  list[1] = tegula_block_cyclic_matrix(TEGULA_DOUBLE, &a.first.data, 1, order, order, 2, order);
  expect_refused(potrf(tegula_list_stack(list.data(), 2)), "'a[1]' is block-cyclic");
  expect_refused(potrf(tegula_strided_stack(list[1], 2, room)), "'a' is block-cyclic");

  EXPECT_EQ(tegula_last_call_changed(a.first.data), 0);
  EXPECT_EQ(tegula_last_member(), -1);
  EXPECT_EQ(outcomes[0].status, -1);
  EXPECT_EQ(x.distance(Operands<double>(Form::padded)), 0);
}

TEST(CStacks, TheRoutinesOwnRefusalsReachC) {
  Operands<double> x(Form::gaps);
  const tegula_eigen_options by_value{TEGULA_BY_VALUE, 0, 0, 0, 0, 1};
  expect_refused(tegula_heevd_stack(TEGULA_LOWER, x.a.stack(), x.w.stack(), nullptr, &by_value, nullptr),
                 "heevd");
  expect_refused(tegula_potrf_stack(TEGULA_LOWER, tegula_strided_stack(x.a[0], count, 0), nullptr), "'a'");
  EXPECT_EQ(x.distance(Operands<double>(Form::gaps)), 0);
}

}  // namespace
}  // namespace tegula::test
