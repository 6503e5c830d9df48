// The text of a tuning profile, as docs/tuning.md describes it. Every later release must read version 1.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/runtime/settings/options.hpp"
#include "tegula/tuning.hpp"

namespace tegula::runtime {

/// The workers that a profile is made for.
struct Hardware {
  std::vector<std::string> gpus = {};
  std::string cpu = {};  ///< this and the next only where there is no GPU
  int cpus = 0;

  friend bool operator==(const Hardware&, const Hardware&) = default;
};

std::string format_profile(const Profile& profile, const Hardware& hardware);

/// Throws Error, as "FILE:LINE: cause", unless all of the content is legal and was made for this hardware.
Profile parse_profile(std::string_view content, const std::string& file, const Hardware& hardware,
                      const Capabilities& starpu);

}  // namespace tegula::runtime
