// Copies between pageable memory and a GPU. The driver passes them through a pinned buffer with one core,
// which is several times slower than the bus. Here several cores do so, each with a buffer of its own.
#pragma once

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/tile.hpp"

namespace tegula::runtime {

class Staging {
 public:
  explicit Staging(int device) : device_(device) {}

  /// Whether copy() is the faster way for these bytes on the host.
  static bool pays_for(Tile<std::byte> on_host);

  /// Returns when all bytes have arrived. Any thread may call it.
  void copy(Tile<std::byte> from, Tile<std::byte> to, bool is_upload);

 private:
  struct Job {
    Tile<std::byte> from;
    Tile<std::byte> to;
    bool is_upload = false;
    Index piece_rows = 1;
    Index piece_cols = 1;
    Index pieces = 0;
    Index taken = 0;
    Index done = 0;
    std::exception_ptr failure = nullptr;
  };

  void start();
  void work(std::unique_lock<std::mutex>& lock, std::byte* buffer);
  void copy_piece(Index number, std::byte* buffer) const;

  int device_;
  std::mutex one_copy_;
  std::mutex mutex_;
  std::condition_variable_any has_pieces_;
  std::condition_variable is_done_;
  Job job_;
  std::shared_ptr<std::byte> buffers_;
  std::vector<std::jthread> helpers_;  ///< last, so that they stop first
};

}  // namespace tegula::runtime
