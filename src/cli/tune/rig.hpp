// What the search runs its trials on.
#pragma once

#include <memory>

#include "tegula/matrix.hpp"
#include "tegula/tuning.hpp"

namespace tegula::cli {

/// Whether the two differ in their tile size at most.
inline bool same_problem(const TunedTile& a, const TunedTile& b) {
  return a.factorization == b.factorization && a.precision == b.precision && a.on_device == b.on_device &&
         a.n == b.n;
}

class Rig {
 public:
  virtual ~Rig() = default;

  /// Seconds since the rig was made.
  virtual double now() const = 0;
  /// Starts the runtime anew, with the scheduler and streams of this profile.
  virtual void restart(const Profile& settings) = 0;
  /// The seconds of one factorization, or infinity if its tiles do not fit the memory. A `tile` of 0 leaves
  /// the size to the library. Making the input takes time too, and more if the last call had another.
  virtual double call(const TunedTile& trial) = 0;
};

/// Starts the runtime with the options in force and no profile. Matrices on the host lie in `host_memory`.
std::unique_ptr<Rig> make_rig(Memory host_memory);

}  // namespace tegula::cli
