// The device memory of a call of the CUDA peer.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "src/cli/bench/gpu.hpp"
#include "tegula/matrix.hpp"

namespace tegula::cli::gpu {

/// Memory that the copies of a call share.
template <class T>
std::shared_ptr<T> allocate(std::size_t bytes, Memory memory = Memory::device) {
  auto owner = std::make_shared<Matrix<Index>>(static_cast<Index>(bytes / sizeof(Index)) + 2, 1, memory);
  return {owner, reinterpret_cast<T*>(owner->data())};
}

/// An array as the device sees it: the array itself, or a twin of it if it lies on the host.
template <class T>
class Mirror {
 public:
  Mirror(MatrixView<T> array, Memory memory)
      : array_(array.data()), bytes_(sizeof(T) * static_cast<std::size_t>(array.rows() * array.cols())) {
    if (memory != Memory::device) twin_ = allocate<T>(bytes_);
  }
  explicit Mirror(std::span<T> on_host)
      : Mirror({on_host.data(), std::ssize(on_host), 1}, Memory::pageable) {}

  T* data() const { return twin_ ? twin_.get() : array_; }
  void upload() const {
    if (twin_) gpu::copy(twin_.get(), array_, bytes_);
  }
  void download() const {
    if (twin_) gpu::copy(array_, twin_.get(), bytes_);
  }
  void download_first(Index entries) const {
    if (twin_) gpu::copy(array_, twin_.get(), sizeof(T) * static_cast<std::size_t>(entries));
  }

 private:
  T* array_;
  std::size_t bytes_;
  std::shared_ptr<T> twin_;
};

/// A matrix in device memory that the copies of a call share. Even an empty one has an address.
template <class T>
class Scratch {
 public:
  Scratch(Index rows, Index cols)
      : entries_(allocate<T>(sizeof(T) * static_cast<std::size_t>(rows * cols))),
        view_(entries_.get(), rows, cols) {}

  MatrixView<T> view() const { return view_; }

 private:
  std::shared_ptr<T> entries_;
  MatrixView<T> view_;
};

struct Workspace {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  std::shared_ptr<char> device;
  std::vector<char> host;
  std::shared_ptr<int> info;

  void reserve() {
    device = allocate<char>(device_bytes);
    host.resize(host_bytes);
    info = allocate<int>(sizeof(int));
    const int success = 0;  // A routine that has nothing to do may not set it.
    gpu::copy(info.get(), &success, sizeof success);
  }

  /// Waits for the work before it, since all runs on the default stream.
  int read_info() const {
    int value = 0;
    gpu::copy(&value, info.get(), sizeof value);
    return value;
  }
};

}  // namespace tegula::cli::gpu
