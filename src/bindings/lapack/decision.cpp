#include "src/bindings/lapack/decision.hpp"

#include <atomic>

#include "src/bindings/lapack/cost_model.hpp"
#include "src/bindings/lapack/library.hpp"
#include "src/bindings/lapack/settings.hpp"

namespace tegula::lapack {
namespace {

constinit std::atomic<bool> has_started = false;
constinit std::atomic<double> single_flops = cost::usual_gpu_flops;  ///< 0 if there is no GPU
constinit std::atomic<double> double_flops = cost::usual_gpu_flops;
constinit std::atomic<double> missed_seconds = 0;
constinit std::atomic<int> gpu_turns = 0;
const bool started_with_tile_size = is_set("TEGULA_TILE");

double gpu_flops(const Work& work) { return work.is_double ? double_flops : single_flops; }

int threads_of(const OwnRoutine& own) {
  const int told = own.count_threads != nullptr ? own.count_threads() : 0;
  return told > 0 ? told : settings().cores;
}

double gain(const Work& work, const OwnRoutine& own) {
  return cost::gain(work, {.threads = threads_of(own),
                           .gpu_flops = gpu_flops(work),
                           .callers = settings().is_deterministic ? 1 : 1 + gpu_turns});
}

Verdict judge(const Work& work, const OwnRoutine& own) {
  if (work.order < cost::least_order) return Verdict::small;
  if (!settings().may_have_gpu || gpu_flops(work) == 0) return Verdict::no_gpu;
  return gain(work, own) > 0 ? Verdict::large : Verdict::no_gain;
}

/// A small call takes little longer than a search of the environment. So that is searched again only for
/// LAPACK, and only in a process that has had a tile size.
bool has_tile_size(Interface interface) {
  if (const std::optional<bool> configured = library::has_tile_size()) return *configured;
  if (interface != Interface::lapack) return settings().had_tile_size;
  return (started_with_tile_size || settings().had_tile_size) && is_set("TEGULA_TILE");
}

}  // namespace

Verdict decide(const Work& work, const OwnRoutine& own, Interface interface) {
  const Settings& set = settings();
  if (interface != Interface::lapack) {
    if (!set.serves_blas) return Verdict::blas_is_off;
    if (own.is_called_within) return Verdict::within_library;
  }
  if (has_tile_size(interface)) return Verdict::tile_is_set;
  if (set.threshold) return work.order >= *set.threshold ? Verdict::from_threshold : Verdict::below_threshold;
  return judge(work, own);
}

bool ignores_small_products() {
  const Settings& set = settings();
  const bool ignores = !set.reports && set.threshold.value_or(cost::least_order) >= cost::least_order &&
                       !has_tile_size(Interface::blas);
  if (ignores && !library::is_linked() && !always_ignores_small_products)
    always_ignores_small_products = true;
  return ignores;
}

int threads_for_copy(Index length, const OwnRoutine& own) {
  const Settings& set = settings();
  const bool is_wanted = set.threshold ? length >= *set.threshold : set.may_have_gpu && double_flops != 0;
  return is_wanted && set.serves_blas && !own.is_called_within ? threads_of(own) : 1;
}

bool repays_start(const Work& work, const OwnRoutine& own) {
  // A deterministic call must not depend on those before it.
  return has_started || settings().is_deterministic ||
         (missed_seconds += gain(work, own)) >= cost::start_seconds;
}

Verdict confirm(const Work& work, const OwnRoutine& own) {
  if (!has_started) {
    const library::GpuFlops found = library::gpu_flops();
    single_flops = found.in_single;
    double_flops = found.in_double;
    has_started = true;
  }
  return judge(work, own);
}

GpuTurn::GpuTurn() { ++gpu_turns; }
GpuTurn::~GpuTurn() { --gpu_turns; }

}  // namespace tegula::lapack
