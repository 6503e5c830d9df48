// Tuning profiles: what `tegula tune` has found fastest on a machine. The runtime loads one as it starts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tegula/runtime.hpp"

#pragma GCC visibility push(default)
namespace tegula {

enum class Factorization { cholesky, lu };

struct TunedTile {
  Factorization factorization = Factorization::cholesky;
  char precision = 'd';    ///< LAPACK's letter
  bool on_device = false;  ///< whether the matrix lies in GPU memory
  Index n = 0;
  Index tile = 0;
};

/// The options and the environment come before it.
struct Profile {
  std::optional<std::string> scheduler = {};
  std::optional<int> streams = {};
  std::vector<TunedTile> tiles = {};
};

/// The file that Options::profile names, or else this host's own, whether or not it exists. It is empty for
/// "none", and if there is no home folder. Machine::profile says whether the file is in use.
std::string profile_file();

/// Starts the runtime, and throws Error with the reason if it would ignore this file.
Profile read_profile(const std::string& file);

/// Saves a profile for the runtime's workers, and so starts it. It takes effect at the next start. Missing
/// folders are made, and an existing file is replaced in one step. Throws InvalidArgument for an illegal
/// value, and Error if the file cannot be written.
void write_profile(const std::string& file, const Profile& profile);

}  // namespace tegula
#pragma GCC visibility pop
