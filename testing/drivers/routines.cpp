#include "testing/drivers/routines.hpp"

#include <span>
#include <utility>

#include "tegula/tegula.hpp"

namespace tegula::test {
namespace {

/// Converts to whichever enumeration the parameter has.
struct Flag {
  int value;

  template <class Enum>
  requires std::is_enum_v<Enum>
  operator Enum() const { return static_cast<Enum>(value); }  // NOLINT(*-explicit-*)
};

template <Scalar T>
struct Views {
  const Arguments& arguments;

  Flag flag(const char* name) const {
    const auto found = arguments.flags.find(name);
    return {found == arguments.flags.end() ? 0 : found->second};
  }
  Number a_norm() const { return {arguments.a_norm}; }
  std::span<Index> pivots() const { return {arguments.pivots, arguments.pivot_count}; }
  MatrixView<T> operator()(const char* name) const {
    const ViewFields& shape = arguments.matrices.at(name);
    T* data = shape.offset ? static_cast<T*>(arguments.array) + *shape.offset : nullptr;
    return {data, shape.rows, shape.cols, shape.ld, shape.layout};
  }
  std::span<Real<T>> reals(const char* name) const { return span<Real<T>>(name); }
  /// QR has one `more` reflector than a reduction.
  std::span<T> tau(std::size_t more = 0) const { return span<T>("tau", more); }
  const EigenOptions& options() const { return arguments.options; }

  template <class U>
  std::span<U> span(const char* name, std::size_t more = 0) const {
    const Run& run = arguments.spans.at(name);
    return {run.offset ? reinterpret_cast<U*>(static_cast<T*>(arguments.array) + *run.offset) : nullptr,
            run.size + more};
  }
};

template <Scalar T>
class Tiles : public Views<T> {
 public:
  explicit Tiles(const Arguments& given) : Views<T>{given} {}

  TilePivots& pivots() { return make(pivots_, "pivots", column(Views<T>::pivots())); }
  TileMatrix<Real<T>>& reals(const char* name) { return make(reals_, name, column(Views<T>::reals(name))); }
  TileMatrix<T>& tau(std::size_t more = 0) { return make(matrices_, "tau", column(Views<T>::tau(more))); }
  TileMatrix<T>& operator()(const char* name) { return make(matrices_, name, Views<T>::operator()(name)); }

  void wait() {
    for (auto& entry : matrices_) entry.second.wait();
    for (auto& entry : reals_) entry.second.wait();
    for (auto& entry : pivots_) entry.second.wait();
  }

 private:
  template <class U>
  static MatrixView<U> column(std::span<U> span) {
    return {span.data(), std::ssize(span), 1};
  }

  /// Parameters that begin at the same entry get the same tile matrix.
  template <class U>
  TileMatrix<U>& make(std::map<U*, TileMatrix<U>>& made, const char* name, MatrixView<U> view) {
    TileMatrix<U> fresh =
        this->arguments.read_only == name ? TileMatrix<U>(MatrixView<const U>(view)) : TileMatrix<U>(view);
    TileMatrix<U>& tiles = made.try_emplace(view.data(), std::move(fresh)).first->second;
    if (this->arguments.moved_from == name) fresh = std::move(tiles);
    return tiles;  // NOLINT(bugprone-use-after-move): a test asks for just that
  }

  std::map<T*, TileMatrix<T>> matrices_;
  std::map<Real<T>*, TileMatrix<Real<T>>> reals_;
  std::map<Index*, TilePivots> pivots_;
};

template <class Call>
std::function<void(const Arguments&)> in_both_tiers(Call call) {
  return [call](const Arguments& arguments) {
    with_type(arguments.precision, [&]<class T>(T) {
      if (arguments.tile_tier) {
        Tiles<T> tiles(arguments);
        static_cast<void>(call(tiles));
        tiles.wait();
      } else {
        Views<T> views{arguments};
        static_cast<void>(call(views));
      }
    });
  };
}

}  // namespace

const std::vector<Routine>& routines() {
  using Names = std::vector<std::string>;
  static const Names square = {"a.rows", "a.cols"};
  static const Names system = {"a.rows", "a.cols", "b.rows"};
  static const Names two = {"a.rows", "a.cols", "b.rows", "b.cols"};
  static const Names three = {"a.rows", "a.cols", "b.rows", "b.cols", "c.rows", "c.cols"};
  static const Names pencil = {"a.rows", "a.cols", "b.rows", "b.cols", "z.rows", "z.cols"};
  static const Names triangular = {"side", "uplo", "op", "diag"};
  // clang-format off
  static const std::vector<Routine> all = {
      {"potrf", {}, {"a"}, {"uplo"}, square,
       in_both_tiers([](auto& x) { return potrf(x.flag("uplo"), x("a")); })},
      {"potrs", {"a"}, {"b"}, {"uplo"}, system,
       in_both_tiers([](auto& x) { potrs(x.flag("uplo"), x("a"), x("b")); })},
      {"posv", {}, {"a", "b"}, {"uplo"}, system,
       in_both_tiers([](auto& x) { return posv(x.flag("uplo"), x("a"), x("b")); })},
      {"potri", {}, {"a"}, {"uplo"}, square,
       in_both_tiers([](auto& x) { return potri(x.flag("uplo"), x("a")); })},
      {"pocon", {"a"}, {}, {"uplo"}, square,
       in_both_tiers([](auto& x) { return pocon(x.flag("uplo"), x("a"), x.a_norm()); })},
      {"getrf", {}, {"a", "pivots"}, {}, {},
       in_both_tiers([](auto& x) { return getrf(x("a"), x.pivots()); })},
      {"getrs", {"a", "pivots"}, {"b"}, {"op"}, system,
       in_both_tiers([](auto& x) { getrs(x.flag("op"), x("a"), x.pivots(), x("b")); })},
      {"gesv", {}, {"a", "pivots", "b"}, {}, system,
       in_both_tiers([](auto& x) { return gesv(x("a"), x.pivots(), x("b")); })},
      {"getri", {"pivots"}, {"a"}, {}, square,
       in_both_tiers([](auto& x) { return getri(x("a"), x.pivots()); })},
      {"gecon", {"a"}, {}, {"kind"}, square,
       in_both_tiers([](auto& x) { return gecon(x.flag("kind"), x("a"), x.a_norm()); })},
      {"geqrf", {}, {"a", "tau"}, {}, {},
       in_both_tiers([](auto& x) { geqrf(x("a"), x.tau(1)); })},
      {"unmqr", {"a", "tau"}, {"c"}, {"side", "op"}, {"a.rows", "c.rows"},
       in_both_tiers([](auto& x) { unmqr(x.flag("side"), x.flag("op"), x("a"), x.tau(1), x("c")); })},
      {"ungqr", {"tau"}, {"a"}, {}, {"a.rows"},
       in_both_tiers([](auto& x) { ungqr(x.arguments.k, x("a"), x.tau()); })},
      {"gels", {}, {"a", "b"}, {"op"}, {"b.rows"},
       in_both_tiers([](auto& x) { return gels(x.flag("op"), x("a"), x("b"), x.arguments.gels_options); })},
      {"gesvd", {"a"}, {"s", "u", "vh"}, {}, {"u.rows", "vh.cols"},
       in_both_tiers([](auto& x) { return gesvd(x("a"), x.reals("s"), x("u"), x("vh")); })},
      {"gesvd", {"a"}, {"s"}, {}, {},
       in_both_tiers([](auto& x) { return gesvd(x("a"), x.reals("s")); })},
      {"gemm", {"a", "b"}, {"c"}, {"op_a", "op_b"}, three,
       in_both_tiers([](auto& x) { gemm(x.flag("op_a"), x.flag("op_b"), 2, x("a"), x("b"), 3, x("c")); })},
      {"hemm", {"a", "b"}, {"c"}, {"side", "uplo"}, three,
       in_both_tiers([](auto& x) { hemm(x.flag("side"), x.flag("uplo"), 2, x("a"), x("b"), 3, x("c")); })},
      {"herk", {"a"}, {"c"}, {"uplo", "op"}, {"a.rows", "c.rows", "c.cols"},
       in_both_tiers([](auto& x) { herk(x.flag("uplo"), x.flag("op"), 2, x("a"), 3, x("c")); })},
      {"her2k", {"a", "b"}, {"c"}, {"uplo", "op"}, three,
       in_both_tiers([](auto& x) { her2k(x.flag("uplo"), x.flag("op"), 2, x("a"), x("b"), 3, x("c")); })},
      {"trsm", {"a"}, {"b"}, triangular, system,
       in_both_tiers([](auto& x) {
         trsm(x.flag("side"), x.flag("uplo"), x.flag("op"), x.flag("diag"), 2, x("a"), x("b"));
       })},
      {"trmm", {"a"}, {"b"}, triangular, system,
       in_both_tiers([](auto& x) {
         trmm(x.flag("side"), x.flag("uplo"), x.flag("op"), x.flag("diag"), 2, x("a"), x("b"));
       })},
      {"copy", {"a"}, {"b"}, {"part"}, two,
       in_both_tiers([](auto& x) { tegula::copy(x("a"), x("b"), x.flag("part")); })},
      {"fill", {}, {"a"}, {"part"}, {},
       in_both_tiers([](auto& x) { tegula::fill(2, 3, x("a"), x.flag("part")); })},
      {"norm", {"a"}, {}, {"kind", "part"}, {},
       in_both_tiers([](auto& x) { return norm(x.flag("kind"), x("a"), x.flag("part")); })},
      {"hermitian_norm", {"a"}, {}, {"kind", "uplo"}, square,
       in_both_tiers([](auto& x) { return hermitian_norm(x.flag("kind"), x.flag("uplo"), x("a")); })},
      {"hetrd", {}, {"a", "d", "e", "tau"}, {"uplo"}, square,
       in_both_tiers([](auto& x) {
         return hetrd(x.flag("uplo"), x("a"), x.reals("d"), x.reals("e"), x.tau());
       })},
      {"unmtr", {"a", "tau"}, {"c"}, {"side", "uplo", "op"}, {"a.rows", "a.cols", "c.rows"},
       in_both_tiers([](auto& x) {
         unmtr(x.flag("side"), x.flag("uplo"), x.flag("op"), x("a"), x.tau(), x("c"));
       })},
      {"ungtr", {"tau"}, {"a"}, {"uplo"}, square,
       in_both_tiers([](auto& x) { ungtr(x.flag("uplo"), x("a"), x.tau()); })},
      {"hetrd_2stage", {"a"}, {"d", "e", "q", "tau"}, {"uplo"}, {"a.rows", "a.cols", "q.rows", "q.cols"},
       in_both_tiers([](auto& x) {
         return hetrd_2stage(x.flag("uplo"), x("a"), x.reals("d"), x.reals("e"), x("q"), x.tau());
       })},
      {"unmtr_2stage", {"q", "tau"}, {"c"}, {"side", "op"}, {"q.rows", "q.cols", "c.rows"},
       in_both_tiers([](auto& x) { unmtr_2stage(x.flag("side"), x.flag("op"), x("q"), x.tau(), x("c")); })},
      {"heevd", {"a"}, {"w", "z"}, {"uplo"}, {"a.rows", "a.cols", "z.rows", "z.cols"},
       in_both_tiers([](auto& x) {
         return heevd(x.flag("uplo"), x("a"), x.reals("w"), x("z"), x.options());
       })},
      {"heevd", {"a"}, {"w"}, {"uplo"}, square,
       in_both_tiers([](auto& x) { return heevd(x.flag("uplo"), x("a"), x.reals("w"), x.options()); })},
      {"hegst", {"b"}, {"a"}, {"pencil", "uplo"}, two,
       in_both_tiers([](auto& x) { hegst(x.flag("pencil"), x.flag("uplo"), x("a"), x("b")); })},
      {"hegvd", {"a"}, {"b", "w", "z"}, {"pencil", "uplo"}, pencil,
       in_both_tiers([](auto& x) {
         return hegvd(x.flag("pencil"), x.flag("uplo"), x("a"), x("b"), x.reals("w"), x("z"), x.options());
       })},
      {"hegvd_factored", {"a", "b"}, {"w", "z"}, {"pencil", "uplo"}, pencil,
       in_both_tiers([](auto& x) {
         return hegvd_factored(x.flag("pencil"), x.flag("uplo"), x("a"), x("b"), x.reals("w"), x("z"),
                               x.options());
       })},
  };
  // clang-format on
  return all;
}

}  // namespace tegula::test
