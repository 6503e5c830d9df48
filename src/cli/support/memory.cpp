#include "src/cli/support/memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>

#include "src/cli/support/error.hpp"

namespace tegula::cli {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The number after `key` at the start of a line; without a key, the number that starts the file.
std::optional<double> read_number(const fs::path& file, const std::string& key = "") {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    double value = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> value) return value;
  }
  return std::nullopt;
}

struct Hierarchy {
  const char* marker;  ///< of its line in /proc/self/cgroup
  const char* mount;
  const char* limit;
  const char* usage;
  const char* stat_prefix;
};

constexpr std::array hierarchies = {Hierarchy{"0::", "sys/fs/cgroup", "memory.max", "memory.current", ""},
                                    Hierarchy{":memory:", "sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                              "memory.usage_in_bytes", "total_"}};

/// The least room in a group and in those above it. Cached files give way, so they count as room.
double room_in_group(const fs::path& root, const Hierarchy& hierarchy, fs::path group) {
  double room = unlimited;
  for (;; group = group.parent_path()) {
    const fs::path folder = root / hierarchy.mount / group;
    if (const auto limit = read_number(folder / hierarchy.limit)) {
      double used = read_number(folder / hierarchy.usage).value_or(0);
      for (const char* cache : {"active_file ", "inactive_file "}) {
        used -= read_number(folder / "memory.stat", std::string(hierarchy.stat_prefix) + cache).value_or(0);
      }
      room = std::min(room, *limit - used);
    }
    if (group.empty()) return room;
  }
}

}  // namespace

double available_bytes(const fs::path& root) {
  double room = 1024 * read_number(root / "proc/meminfo", "MemAvailable:").value_or(unlimited);
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (const Hierarchy& hierarchy : hierarchies) {
      const std::string marker = hierarchy.marker;
      const std::size_t at = line.find(marker);
      if (at == std::string::npos) continue;
      const fs::path group = fs::path(line.substr(at + marker.size())).relative_path();
      room = std::min(room, room_in_group(root, hierarchy, group));
    }
  }
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    const double mapped = 1024 * read_number(root / "proc/self/status", "VmSize:").value_or(0);
    room = std::min(room, static_cast<double>(limit.rlim_cur) - mapped);
  }
  return std::max(room, 0.0);
}

void require_memory(double bytes, const std::string& purpose) {
  const double room = available_bytes();
  if (bytes > room) {
    throw BadInput("{} needs {} of memory, but only {} is available", purpose, format_bytes(bytes),
                   format_bytes(room));
  }
}

std::string format_bytes(double bytes) {
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < units.size(); bytes /= 1024) ++unit;
  return fmt::format("{:.1f} {}", bytes, units[unit]);
}

}  // namespace tegula::cli
