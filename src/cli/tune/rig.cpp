#include "src/cli/tune/rig.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <limits>
#include <random>

#include "src/cli/bench/gpu.hpp"
#include "src/cli/bench/measure.hpp"
#include "src/cli/bench/routines.hpp"
#include "src/cli/support/stopwatch.hpp"
#include "src/cli/tune/names.hpp"
#include "tegula/errors.hpp"

namespace tegula::cli {
namespace {

using Call = std::function<Measurement()>;

template <Scalar T>
Call make_call(const TunedTile& trial, Memory memory, bool on_gpu) {
  const std::shared_ptr<Problem<T>> problem =
      find_routine<T>(routine_of(trial).substr(1)).make({trial.n, trial.n, memory});
  return [problem, on_gpu] { return measure(*problem, {0, {}, on_gpu}); };
}

Call make_call(const TunedTile& trial, Memory memory, bool on_gpu) {
  if (trial.precision == 's') return make_call<float>(trial, memory, on_gpu);
  if (trial.precision == 'd') return make_call<double>(trial, memory, on_gpu);
  if (trial.precision == 'c') return make_call<std::complex<float>>(trial, memory, on_gpu);
  return make_call<std::complex<double>>(trial, memory, on_gpu);
}

class LibraryRig : public Rig {
 public:
  explicit LibraryRig(Memory host_memory) : host_memory_(host_memory) { start_with("none"); }

  double now() const override { return clock_.seconds(); }

  /// Through a file, since the runtime places tasks differently if the options name a scheduler.
  void restart(const Profile& settings) override {
    call_ = nullptr;
    const std::string file = std::filesystem::temp_directory_path() /
                             fmt::format("tegula-{}-{:08x}.profile", getpid(), std::random_device()());
    write_profile(file, settings);
    const std::unique_ptr<const char, int (*)(const char*)> remover(file.c_str(), unlink);
    start_with(file);
  }

  double call(const TunedTile& trial) override {
    Options with_tile = options_;
    if (trial.tile > 0) with_tile.tile = trial.tile;
    configure(with_tile);
    try {
      if (!call_ || !same_problem(trial, problem_)) {
        call_ = nullptr;
        release_memory();
        call_ = make_call(trial, trial.on_device ? Memory::device : host_memory_, on_gpu_);
        problem_ = trial;
      }
      const Measurement result = call_();
      if (result.failure.empty()) return result.seconds;
      throw Error(fmt::format("{} at n = {}: {}", routine_of(trial), trial.n, result.failure));
    } catch (const OutOfMemory&) {
      return std::numeric_limits<double>::infinity();
    } catch (const InvalidArgument& error) {
      if (error.argument() != "tile") throw;
      return std::numeric_limits<double>::infinity();  // it is too small for this size
    }
  }

 private:
  void start_with(const std::string& profile) {
    options_.profile = profile;
    configure(options_);
    const Machine node = machine();
    if (!node.why_no_profile.empty()) throw Error(node.why_no_profile);
    on_gpu_ = !node.cuda_devices().empty();
    if (on_gpu_) gpu::use(node.devices.front().id);
  }

  Stopwatch clock_;
  Options options_ = options();
  Memory host_memory_;
  bool on_gpu_ = false;
  TunedTile problem_;  ///< whose input call_ holds
  Call call_;
};

}  // namespace

std::unique_ptr<Rig> make_rig(Memory host_memory) { return std::make_unique<LibraryRig>(host_memory); }

}  // namespace tegula::cli
