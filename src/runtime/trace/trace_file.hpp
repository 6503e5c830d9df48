// Where a trace goes. Processes that run at the same time may all have one TEGULA_TRACE, as MPI ranks do. So
// a process replaces only the file that it found at the start, or wrote itself.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <ostream>
#include <tuple>

namespace tegula::runtime {

class TraceFile {
 public:
  /// Notes which file is there now. The path must be absolute.
  explicit TraceFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }

  /// Gives the file all that `fill` writes, or throws Error and leaves it as it was. If another process has
  /// taken the name, this one's gets its process number before the ending, as in run.1234.json.
  void write(const std::function<void(std::ostream&)>& fill);

  /// The inode, the size and the time of the last change, which a new name leaves as they are.
  using Identity = std::optional<std::tuple<std::uint64_t, std::int64_t, std::int64_t, std::int64_t>>;

 private:
  bool replace_with(const std::filesystem::path& finished);

  std::filesystem::path path_;
  Identity replaceable_;
};

}  // namespace tegula::runtime
