#include "src/runtime/settings/profile.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "src/runtime/settings/profile_file.hpp"

namespace tegula::runtime {
namespace {

/// The factor by which an order may differ from a tuned one. The best tile size changes little within it.
constexpr double tile_reach = 1.5;

std::string cpu_model() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    // As x86, Arm and POWER name it.
    if (line.starts_with("model name") || line.starts_with("CPU part") || line.starts_with("cpu\t")) {
      const std::size_t start = line.find_first_not_of(" \t", line.find(':') + 1);
      if (start != std::string::npos) return line.substr(start);
    }
  }
  return "unknown";
}

}  // namespace

Hardware hardware_of(const std::vector<Device>& devices, int cpus) {
  if (devices.empty()) return {{}, cpu_model(), cpus};
  Hardware hardware;
  for (const Device& device : devices) hardware.gpus.push_back(device.name);
  return hardware;
}

std::string profile_file_of(const Options& options) {
  if (options.profile == "none") return {};
  return options.profile ? *options.profile : hosts_profile_file();
}

LoadedProfile load_profile(const Options& options, const Capabilities& starpu, int cpus,
                           const std::function<std::vector<Device>()>& devices) {
  try {
    const std::string file = profile_file_of(options);
    std::error_code unreachable;  // as another user's home is
    if (file.empty() || (!options.profile && !std::filesystem::exists(file, unreachable))) return {};
    return {parse_profile(read_small_file(file), file, hardware_of(devices(), cpus), starpu), file, {}};
  } catch (const std::exception& error) {
    return {{}, {}, error.what()};
  }
}

std::optional<Index> tuned_tile(const Profile& profile, const TunedTile& wanted) {
  Index best = 0;
  double nearest = tile_reach;
  for (const TunedTile& tuned : profile.tiles) {
    if (tuned.factorization != wanted.factorization || tuned.precision != wanted.precision ||
        tuned.on_device != wanted.on_device || wanted.n < 1) {
      continue;
    }
    const double factor =
        static_cast<double>(std::max(tuned.n, wanted.n)) / static_cast<double>(std::min(tuned.n, wanted.n));
    if (factor > nearest) continue;
    nearest = factor;
    best = tuned.tile;
  }
  return best > 0 ? std::optional(best) : std::nullopt;
}

}  // namespace tegula::runtime
