// The tuning profile, as the runtime uses it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "src/runtime/settings/options.hpp"
#include "src/runtime/settings/profile_format.hpp"
#include "tegula/runtime.hpp"
#include "tegula/tuning.hpp"

namespace tegula::runtime {

struct LoadedProfile {
  Profile profile;  ///< empty unless there is a file
  std::string file;
  std::string why_ignored;
};

/// The file that the options name, or else this host's. Empty if there is to be none.
std::string profile_file_of(const Options& options);

/// The GPUs, or without any, this many cores.
Hardware hardware_of(const std::vector<Device>& devices, int cpus);

/// The profile that the options name, or else this host's, if it was made for these workers: the GPUs that
/// `devices` describes, or without any, this many cores. It does not throw.
LoadedProfile load_profile(const Options& options, const Capabilities& starpu, int cpus,
                           const std::function<std::vector<Device>()>& devices);

/// The tile size that was tuned for the nearest order, if one is near enough. The `tile` of `wanted` is
/// unused.
std::optional<Index> tuned_tile(const Profile& profile, const TunedTile& wanted);

}  // namespace tegula::runtime
