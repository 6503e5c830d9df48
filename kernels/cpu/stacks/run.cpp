// Stacks on a core. It takes as many members at a time as stay in its cache.
#include "kernels/core/blas.hpp"
#include "kernels/cpu/stacks/crew.hpp"
#include "kernels/cpu/worker.hpp"
#include "kernels/stacks/routines.hpp"

namespace tegula::kernels::stacks {
namespace {

class OnCore : public Lockstep {
 public:
  using Crew = CoreCrew;
  static constexpr bool is_core = true;

  /// No size of a work array depends on the room, so a rehearsal for a GPU can do without.
  OnCore(Cpu& core, Arenas arenas, bool is_gpu = false) : Lockstep(arenas, is_gpu, 0), core_(core) {}

  template <int threads = most_threads, class Step>
  void for_each_crew(const Staffing& staffing, const Step& step) {
    if (arenas().count == 0) return;
    room_.resize(std::max<std::size_t>(room_.size(), staffing.room / sizeof(Complex<double>)));
    for (Index k = 0; k < arenas().count; ++k) {
      for (int piece = 0; piece < staffing.pieces; ++piece) {
        CoreCrew crew{{k,
                       piece,
                       {k * arenas().stride},
                       arenas().info + k,
                       reinterpret_cast<std::byte*>(room_.data()),
                       staffing.room}};
        step(crew);
      }
    }
  }

  template <class N>
  void multiply(RealOf<N> alpha, Factor<N> a, Factor<N> b, RealOf<N> beta, Plain<N> c) {
    for_each_crew({}, [&](const Post& own) {
      blas_gemm<ScalarOf<N>>(core_, alpha, tile_of(own(a)), tile_of(own(b)), beta, tile_of<N>(own(c)));
    });
  }

  /// B = A⁻¹ B by BLAS.
  template <class N>
  void solve(Uplo uplo, Diag diag, Factor<N> a, Factor<N> b) {
    for_each_crew(
        {}, [&](const Post& own) { kernels::trsm(core_, uplo, diag, tile_of(own(a)), tile_of(own(b))); });
  }

 private:
  Cpu& core_;
  std::vector<Complex<double>> room_;  ///< of the most aligned type that steps take
};

/// Some of the job's members, in work arrays that are no larger than they need.
Job part_of(const Job& job, Index first, Index count) {
  Job part = job;
  part.count = count;
  part.info += first;
  for (Operand& operand : part.operands) {
    operand.base += first * operand.stride;
    if (operand.list == nullptr) continue;
    operand.list += first;
    operand.rows = operand.cols = 0;
    for (Index k = 0; k < count; ++k) {
      operand.rows = std::max(operand.rows, static_cast<int>(operand.list[k].rows));
      operand.cols = std::max(operand.cols, static_cast<int>(operand.list[k].cols));
    }
  }
  return part;
}

}  // namespace

template <Scalar T>
Index work_bytes(const Job& job, bool on_gpu) {
  Cpu core;
  OnCore rehearsal(core, {}, on_gpu);
  run_in_lockstep<Number<T>>(rehearsal, job);
  return std::max<Index>(rehearsal.peak(), 16);
}

template <Scalar T>
void run(Cpu& worker, const Job& job) {
  constexpr Index cached_bytes = Index{128} << 10;
  const Index widest = work_bytes<T>(job, false);
  const Index at_once = std::clamp<Index>(cached_bytes / widest, 1, job.count);
  const bool is_listed = job.operands.front().list != nullptr;
  Tile<std::byte> arenas = scratch<std::byte>(worker, at_once * widest, 1);
  for (Index first = 0; first < job.count; first += at_once) {
    const Job part = part_of(job, first, std::min(at_once, job.count - first));
    const Index stride = is_listed ? work_bytes<T>(part, false) : widest;
    if (part.count * stride > arenas.rows) arenas = scratch<std::byte>(worker, 2 * part.count * stride, 1);
    OnCore core(worker, {arenas.data, stride, part.count, part.info});
    run_in_lockstep<Number<T>>(core, part);
  }
}

#define INSTANTIATE(T)                    \
  template void run<T>(Cpu&, const Job&); \
  template Index work_bytes<T>(const Job&, bool);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels::stacks
