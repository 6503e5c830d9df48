// What every public routine does around its algorithm, in both tiers: take and check the operands, cut them
// as the schedule says, submit the graph, and then wait if the operands are views.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "src/algorithms/workspace.hpp"
#include "src/matrix/attachment.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/plan/schedule.hpp"
#include "src/runtime/run/queued_call.hpp"
#include "src/runtime/run/venue.hpp"
#include "tegula/tile_matrix.hpp"

namespace tegula::drivers {

using runtime::Graph;
using runtime::TileShape;

class Call {
 public:
  /// `precision` is LAPACK's letter.
  Call(char precision, const char* routine) : facts_{routine, precision, tegula::options()} {}

  // First the routine takes its operands, and checks them.

  template <class T>
  Block<T> input(const char* name, const MatrixView<const T>& view) {
    return take(name, matrix::AnyView(view), false).template block<T>();
  }
  template <class T>
  Block<T> output(const char* name, const MatrixView<T>& view) {
    return take(name, matrix::AnyView(view), true).template block<T>();
  }
  template <class T>
  Block<T> input(const char* name, const TileMatrix<T>& tiles) {
    return take(name, tiles.attachment(), false).template block<T>();
  }
  template <class T>
  Block<T> output(const char* name, const TileMatrix<T>& tiles) {
    return take(name, tiles.attachment(), true).template block<T>();
  }

  /// The first `count` entries of a vector, or all that it has.
  template <class Vector>
  auto input(const char* name, const Vector& vector, std::optional<Index> count) {
    return first(name, input(name, as_column(vector, count)), count);
  }
  template <class Vector>
  auto output(const char* name, const Vector& vector, std::optional<Index> count) {
    return first(name, output(name, as_column(vector, count)), count);
  }

  /// In the order in which they were taken.
  matrix::Attachment& operand(std::size_t index) { return *taken_[index].attachment; }

  template <class... Words>
  [[noreturn]] void refuse(const char* name, const Words&... problem) const {
    throw InvalidArgument(facts_.routine, name, text(problem...));
  }

  /// Another language can pass any number as an enumeration.
  template <class Enum>
  void require_at_most(const char* name, Enum value, Enum last, Enum least = {}) const {
    if (value < least || value > last) refuse(name, "has the illegal value ", static_cast<int>(value));
  }
  void require_legal(const char* name, Uplo value) const { require_at_most(name, value, Uplo::upper); }
  void require_legal(const char* name, Op value) const { require_at_most(name, value, Op::adjoint); }
  void require_legal(const char* name, Side value) const { require_at_most(name, value, Side::right); }
  void require_legal(const char* name, Diag value) const { require_at_most(name, value, Diag::unit); }
  void require_legal(const char* name, Part value) const { require_at_most(name, value, Part::upper); }
  void require_legal(const char* name, Norm value) const { require_at_most(name, value, Norm::frobenius); }

  /// Returns `a`.
  template <class T>
  Block<T> require_square(const char* name, Block<T> a) const {
    if (a.rows() != a.cols()) refuse(name, "is ", a.rows(), " x ", a.cols(), ", but must be square");
    return a;
  }

  /// Checks `uplo` and a square "a", and returns that turned so that its triangle is the lower.
  template <class T>
  Block<T> require_triangle(Uplo uplo, Block<T> a) const {
    require_legal("uplo", uplo);
    return as_lower(uplo, require_square("a", a));
  }

  /// `a` is the argument as `op` turns it.
  template <class T>
  void require_size(const char* name, Block<T> a, Index rows, Index cols, Op op = Op::none) const {
    if (a.rows() == rows && a.cols() == cols) return;
    if (op != Op::none) return require_size(name, transposed(a), cols, rows);
    refuse(name, "is ", a.rows(), " x ", a.cols(), ", but must be ", rows, " x ", cols,
           " to match the others");
  }

  // Then it chooses a schedule and begins, and an algorithm adds the tasks.

  /// For a routine that returns a number, before facts(). It then waits even on the caller's stream.
  void must_wait() { must_wait_ = true; }
  /// The same for one whose later tasks, and their memory, depend on what its first ones compute.
  void depends_on_values();

  /// Null unless the call runs on the caller's stream. No operand may be taken afterwards.
  runtime::QueuedCall* queued();

  /// Finds the call's workers, the first time. No operand may be taken afterwards.
  const runtime::CallFacts& facts();

  /// Cuts the views into tiles, waits for the caller's streams, and returns the call's graph.
  Graph& begin(const runtime::Schedule& schedule);
  /// The same with the usual schedule: `main` in this shape, and the other operands in squares.
  template <class T>
  Graph& begin(Block<T> main, TileShape shape = TileShape::squares) {
    return begin(runtime::schedule_tiles(facts(), {{main, shape}}));
  }

  /// LAPACK's `info` as data in the graph, at first 0.
  Block<Index> info();

  /// Follows begin(): the tiles of a work array beside the operands.
  template <class T>
  runtime::Tiling work_tiling(runtime::Extent size, TileShape shape = TileShape::squares) const {
    return runtime::stretched(runtime::tiles(shape, tile_size_), size, sizeof(T), facts_.order(),
                              facts_.options, facts_.has_workers);
  }

  /// For a call whose schedule has several graphs: runs one, and waits.
  void run(Graph graph);

  /// Submits the call's graph. The operands that are views then hold their results.
  std::shared_ptr<runtime::Batch> end() { return finish(Outcome::success, 0); }

  /// end(), for a routine with a status. The arguments are those of runtime::status_of_info.
  Pending<Status> end(Outcome failure, Index offset = 0);

 private:
  struct Taken {
    std::shared_ptr<matrix::Attachment> attachment;
    bool is_output;
  };

  template <class T>
  static MatrixView<T> as_column(std::span<T> vector, std::optional<Index> count) {
    return {vector.data(), std::min(std::ssize(vector), count.value_or(INT64_MAX)), 1};
  }
  template <class T>
  static const TileMatrix<T>& as_column(const TileMatrix<T>& vector, std::optional<Index> /*count*/) {
    return vector;  // NOLINT(*-return-const-ref-from-parameter): it is the caller's
  }

  template <class T>
  Block<T> first(const char* name, Block<T> vector, std::optional<Index> count) const {
    if (vector.cols() != 1 || vector.orientation().transposed)
      refuse(name, "must be one column, column-major");
    if (vector.rows() < count.value_or(0))
      refuse(name, "has ", vector.rows(), " entries, but needs ", *count);
    return vector({0, count.value_or(vector.rows())});
  }

  matrix::Attachment& take(const char* name, const matrix::AnyView& view, bool is_output);
  matrix::Attachment& take(const char* name, std::shared_ptr<matrix::Attachment> attachment, bool is_output);
  runtime::Demand demand() const;
  void find_workers();
  void require_reachable(const runtime::CallFacts::Argument& argument) const;
  std::shared_ptr<runtime::Batch> submit(Graph graph);
  std::shared_ptr<runtime::Batch> finish(Outcome failure, Index offset);
  void print_summary() const;

  runtime::CallFacts facts_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool has_all_operands_ = false;
  bool must_wait_ = false;
  std::optional<std::unique_ptr<runtime::QueuedCall>> queued_;  ///< once it has been asked for
  std::optional<runtime::Venue> venue_;  ///< unless the call runs in the calling thread
  std::optional<runtime::Awake> awake_;  ///< between the graphs of a call that has several
  std::vector<Taken> taken_;             ///< one for each of the call's arguments
  std::optional<Graph> graph_;
  std::optional<algorithms::Owned<Index>> info_;
  runtime::Extent size_;
  Index tile_size_ = 1;
  Index tasks_ = 0;
};

/// Returns routine(), whose status also goes to this thread's OnStream, if it has one.
template <class Routine>
auto reported(const char* name, Routine routine) {
  runtime::StreamScope* const scope = runtime::StreamScope::current();
  if (scope == nullptr) return routine();
  scope->begin_call(name, 1);
  if constexpr (std::is_void_v<decltype(routine())>) {
    routine();
    scope->end_call({});
  } else {
    auto result = routine();
    Status status;
    if constexpr (std::derived_from<decltype(result), Status>) status = result;
    scope->end_call(status.ok() ? StackStatus() : StackStatus({{0, status}}));
    return result;
  }
}

/// Batch::get, for a Pending, which outlives its routine's handler of std::bad_alloc.
void await(runtime::Batch& batch);

}  // namespace tegula::drivers
