// How tune and info show a tuned tile.
#pragma once

#include <string>

#include "tegula/tuning.hpp"

namespace tegula::cli {

/// Such as "dpotrf".
inline std::string routine_of(const TunedTile& tuned) {
  return tuned.precision + std::string(tuned.factorization == Factorization::lu ? "getrf" : "potrf");
}

inline const char* memory_of(const TunedTile& tuned) { return tuned.on_device ? "device" : "host"; }

inline std::string size_of(const TunedTile& tuned) {
  return tuned.tile > 0 ? std::to_string(tuned.tile) : "automatic";
}

}  // namespace tegula::cli
