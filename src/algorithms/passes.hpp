// The order in which a reduction goes through its block columns. If the GPUs cannot hold them all, each pass
// starts with those that the one before has left there.
#pragma once

#include <vector>

#include "src/matrix/block.hpp"
#include "src/runtime/plan/eigen_tiling.hpp"

namespace tegula::algorithms {

class Passes {
 public:
  template <class T>
  Passes(const runtime::EigenTiling& tiling, Block<T> a)
      : cuts_(a.across()), turns_(tiling.has_slabs(a.cols())) {}

  std::vector<Range> operator()(Range columns) {
    is_backward_ = turns_ && !is_backward_;
    return is_backward_ ? reversed(pieces(columns, cuts_)) : pieces(columns, cuts_);
  }

 private:
  Cuts cuts_;
  bool turns_;
  bool is_backward_ = false;
};

}  // namespace tegula::algorithms
