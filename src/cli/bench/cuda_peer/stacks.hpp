// What the calls of cuBLAS and cuSOLVER on stacks share: the arguments of a batched routine, and loops.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "src/cli/bench/cuda_peer/libraries.hpp"

namespace tegula::cli::vendor {

/// The vector of a stack's first member.
template <class Entry>
std::span<Entry> span_of(const StackView<Entry>& vectors) {
  return {vectors.first().data(), static_cast<std::size_t>(vectors.first().rows())};
}

/// A stack as the device sees it.
template <Scalar T>
class Batch : public Mirror<T> {
 public:
  Batch(const StackView<T>& stack, Memory memory)
      : Mirror<T>({stack.first().data(), stack.stride(), stack.count()}, memory),
        addresses_(gpu::allocate<Address>(sizeof(Address) * stack.count())) {
    std::vector<Address> all(stack.count());
    for (Index k = 0; k < stack.count(); ++k) all[k] = native(this->data() + k * stack.stride());
    gpu::copy(addresses_.get(), all.data(), sizeof(Address) * all.size());
  }

  /// The members' addresses, in device memory.
  auto* addresses() const { return addresses_.get(); }

 private:
  using Address = decltype(native(static_cast<T*>(nullptr)));

  std::shared_ptr<Address> addresses_;
};

/// Integers that a batched routine writes, such as an `info` for each member, and their twin in pinned
/// memory.
class Integers {
 public:
  explicit Integers(Index count)
      : count_(static_cast<std::size_t>(count)),
        on_device_(gpu::allocate<int>(bytes())),
        on_host_(gpu::allocate<int>(bytes(), Memory::pinned)) {
    std::fill_n(on_host_.get(), count_, 0);  // A routine that has nothing to report may not set them.
    gpu::copy(on_device_.get(), on_host_.get(), bytes());
  }

  int* data() const { return on_device_.get(); }

  /// Waits for the work before it, since all runs on the default stream.
  std::span<const int> read() const {
    gpu::copy(on_host_.get(), on_device_.get(), bytes());
    return {on_host_.get(), count_};
  }

  /// The first that is not 0, if any.
  Index first_failure() const {
    for (const int info : read()) {
      if (info != 0) return info;
    }
    return 0;
  }

 private:
  std::size_t bytes() const { return sizeof(int) * count_; }

  std::size_t count_;
  std::shared_ptr<int> on_device_;
  std::shared_ptr<int> on_host_;
};

/// Repeats a call on one matrix for each member, with one workspace. The members take turns in one place in
/// device memory, which for a stack on the host costs only the copies that it needs anyway.
class Loop {
 public:
  enum class Access { read, write, both };

  /// The place of an argument's members.
  template <class Entry>
  StackView<Entry> place(const StackView<Entry>& stack, Access access) {
    const std::size_t bytes = sizeof(Entry) * static_cast<std::size_t>(stack.stride());
    arguments_.push_back(
        {reinterpret_cast<std::byte*>(stack.first().data()), gpu::allocate<std::byte>(bytes), bytes, access});
    auto* const entries = reinterpret_cast<Entry*>(arguments_.back().place.get());
    return {MatrixView<Entry>(entries, stack.first().rows(), stack.first().cols()), 1};
  }

  /// `call` works on the places.
  PeerCall repeat(Index count, const PeerCall& call) const {
    return [count, call, arguments = arguments_]() -> Index {
      for (Index k = 0; k < count; ++k) {
        for (const Argument& each : arguments) {
          if (each.access != Access::write) gpu::copy(each.place.get(), each.member(k), each.bytes);
        }
        if (const Index info = call(); info != 0) return info;
        for (const Argument& each : arguments) {
          if (each.access != Access::read) gpu::copy(each.member(k), each.place.get(), each.bytes);
        }
      }
      gpu::synchronize();
      return 0;
    };
  }

 private:
  struct Argument {
    std::byte* members;
    std::shared_ptr<std::byte> place;
    std::size_t bytes;
    Access access;

    std::byte* member(Index k) const { return members + bytes * static_cast<std::size_t>(k); }
  };

  std::vector<Argument> arguments_;
};

}  // namespace tegula::cli::vendor
