#include "src/runtime/staging.hpp"

#include <algorithm>

#include "kernels/cpu/worker.hpp"
#include "src/runtime/cuda.hpp"
#include "src/runtime/host.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {
namespace {

constexpr Index least_piece = Index{256} << 10;
constexpr Index buffer_bytes = Index{2} << 20;

/// More than eight would gain nothing on the bus.
Index threads() { return std::min<Index>(8, cores_of_this_thread()); }

}  // namespace

bool Staging::pays_for(Tile<std::byte> on_host) {
  return on_host.rows * on_host.cols >= 4 * least_piece && threads() > 1 &&
         cuda::locate(on_host.data).memory == Memory::pageable;
}

void Staging::copy(Tile<std::byte> from, Tile<std::byte> to, bool is_upload) {
  const std::scoped_lock only_one(one_copy_);
  if (!buffers_) start();
  const Index piece = std::clamp(to.rows * to.cols / (2 * threads()), least_piece, buffer_bytes);
  const Index rows = std::min(to.rows, piece);
  std::unique_lock lock(mutex_);
  job_ = {from, to, is_upload, rows, piece / rows, ceil_div(to.rows, rows) * ceil_div(to.cols, piece / rows)};
  has_pieces_.notify_all();
  work(lock, buffers_.get());
  is_done_.wait(lock, [&] { return job_.done == job_.pieces; });
  if (job_.failure) std::rethrow_exception(job_.failure);
}

/// The helpers inherit the cores and the signal mask of the worker that calls it.
void Staging::start() {
  const Index count = threads();
  void* const block = cuda::allocate(device_, Memory::pinned, count * buffer_bytes);
  if (block == nullptr) throw OutOfMemory(count * buffer_bytes, std::nullopt, "pinned buffers");
  buffers_.reset(static_cast<std::byte*>(block),
                 [device = device_](std::byte* old) { cuda::release(device, Memory::pinned, old); });
  for (Index helper = 1; helper < count; ++helper) {
    helpers_.emplace_back([this, helper](const std::stop_token& stop) {
      std::unique_lock lock(mutex_);
      while (has_pieces_.wait(lock, stop, [&] { return job_.taken < job_.pieces; }))
        work(lock, buffers_.get() + helper * buffer_bytes);
    });
  }
}

void Staging::work(std::unique_lock<std::mutex>& lock, std::byte* buffer) {
  while (job_.taken < job_.pieces) {
    const Index number = job_.taken++;
    lock.unlock();
    std::exception_ptr failure;
    try {
      copy_piece(number, buffer);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure) job_.failure = failure;
    if (++job_.done == job_.pieces) is_done_.notify_one();
  }
}

void Staging::copy_piece(Index number, std::byte* buffer) const {
  const Index down = ceil_div(job_.to.rows, job_.piece_rows);
  const Index row = number % down * job_.piece_rows;
  const Index col = number / down * job_.piece_cols;
  const Index rows = std::min(job_.piece_rows, job_.to.rows - row);
  const Index cols = std::min(job_.piece_cols, job_.to.cols - col);
  const Tile<std::byte> from = job_.from.block(row, col, rows, cols);
  const Tile<std::byte> to = job_.to.block(row, col, rows, cols);
  const Tile<std::byte> staged{buffer, rows, cols, rows};
  kernels::Cpu core;
  job_.is_upload ? kernels::copy_bytes(core, from, staged) : cuda::copy_now(device_, from, staged);
  job_.is_upload ? cuda::copy_now(device_, staged, to) : kernels::copy_bytes(core, staged, to);
}

}  // namespace tegula::runtime
