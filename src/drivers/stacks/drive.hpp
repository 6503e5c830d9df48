// The frame of a public routine on stacks.
#pragma once

#include "src/drivers/stacks/stack_call.hpp"
#include "src/runtime/base/host_is_full.hpp"
#include "tegula/stacks.hpp"

namespace tegula {

using drivers::StackCall;
using kernels::stacks::Routine;
using matrix::AnyStack;

/// `body(call)` is its driver.
template <Scalar T, class Body>
StackStatus drive_stack(const char* routine, Body body) try {
  StackCall call(by_precision<T>('s', 'd', 'c', 'z'), routine);
  return body(call);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

/// A member of a stack of vectors, for the routine on one matrix. The stack has waited for its stream.
template <class T>
std::span<T> vector_at(const StackView<T>& vectors, Index k) {
  return {vectors[k].data(), static_cast<std::size_t>(vectors[k].rows() * vectors[k].cols())};
}

/// For a routine on one matrix that cannot fail.
template <class Routine>
auto always_successful(Routine routine) {
  return [=](Index k) {
    routine(k);
    return Status();
  };
}

}  // namespace tegula
