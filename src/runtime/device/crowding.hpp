// CUDA devices whose memory is taken, by this program or by another. StarPU aborts if it cannot even make its
// streams on one, so it is left out of the start, and tried again later.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "kernels/core/primitives.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {

using CudaLanes = std::vector<std::shared_ptr<kernels::Cuda>>;

struct Crowding {
  /// Devices that are taken even with little room, since nothing else can serve the call.
  std::vector<int> needed;
  bool all_are_needed = false;
  /// With the bytes that their lanes take, as far as that is known.
  std::map<int, Index> left_out;

  /// cuda::open, if the device has room. If not, it is left out.
  bool open(int device);
  /// That many lanes, if the device has room beside them. If not, it is left out and there are none.
  CudaLanes make_lanes(int device, int count);
  /// Whether one that was left out has room now.
  bool has_room_now(int device, bool is_needed) const;
  OutOfMemory complaint(int device, bool is_needed) const;

  bool is_needed(int device) const;
};

}  // namespace tegula::runtime
