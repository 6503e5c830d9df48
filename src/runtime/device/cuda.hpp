// All that the library asks of CUDA outside its kernels. cuda.cpp and its neighbours implement it with the
// toolkit, and cuda_absent.cpp without; the simulator has a third. Nothing here changes the calling thread's
// device or touches another one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "kernels/core/primitives.hpp"
#include "tegula/matrix.hpp"
#include "tegula/runtime.hpp"

namespace tegula::runtime::cuda {

/// Makes a device current for a while. The calls in that time do not spoil a graph that another thread
/// captures.
class OnDevice {
 public:
  explicit OnDevice(int device);
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice();  // NOLINT(*-trivially-destructible): only in the simulator

 private:
  [[maybe_unused]] int capture_mode_ = 0;
};

/// Empty in a build without CUDA.
std::string version();

/// The visible devices. If there are none, `why_none` says why.
int device_count(std::string& why_none);

/// Gives the device a context. Throws DeviceError if it cannot run our kernels, and OutOfMemory if it is
/// too full.
void open(int device);
/// Differs once the program has reset the device.
std::uint64_t context_number(int device);
/// What has ruined the context of a device that is open, such as a kernel's illegal address. Null if nothing
/// has.
const char* fault(int device) noexcept;

Device describe(int device);
std::size_t free_bytes(int device);
/// Its address on the PCI bus, such as "0:1b:0.0".
std::string bus_id(int device);
/// Whether it can reach the other's memory without the host.
bool reaches(int device, int peer);
/// Whether NVLink joins the two. If CUDA cannot tell, it does not.
bool has_nvlink(int device, int peer);

/// What a worker sustains, per second.
struct Rates {
  double single_flops = 0;
  double double_flops = 0;
  double bytes = 0;

  friend bool operator==(const Rates&, const Rates&) = default;
};

Rates rates(int device);

struct Multiprocessors {
  int count = 0;
  int shared_bytes = 0;            ///< the most that one thread block may ask for
  bool split_single = false;       ///< whether they run the products of kernels/cuda/hopper/
  double real_emulation_gain = 0;  ///< as kernels::emulation_gain
  double complex_emulation_gain = 0;
};

Multiprocessors multiprocessors(int device);

struct Location {
  Memory memory = Memory::pageable;
  int device = 0;  ///< that holds it, or that it was pinned for
};

/// Does not initialize CUDA: until something else has, all memory is pageable. Throws DeviceError for memory
/// that a ruined context has taken with it.
Location locate(const void* address);

/// Waits for the work in `stream`, or in the default stream if that can reach the memory.
void await(std::optional<Stream> stream, const Location& location);

/// Null if there is no room.
void* allocate(int device, Memory memory, std::size_t bytes);
void release(int device, Memory memory, void* block) noexcept;

/// Copies columns of bytes between any two kinds of memory, and waits for the copy. If any of it lies on a
/// GPU, some lies on this one.
void copy_now(int device, Tile<std::byte> from, Tile<std::byte> to);

bool is_idle(Stream stream);

// These queue their work in a stream of the current device. The counts lie in pinned memory.

void queue_copy(Stream stream, Tile<std::byte> from, Tile<std::byte> to);
/// The call must not use CUDA.
void queue_call(Stream stream, std::function<void()> call);
/// Holds up the stream until the count has reached the value, as numbers that wrap around.
void queue_wait(Stream stream, const std::uint32_t* count, std::uint32_t value);
void queue_store(Stream stream, std::uint32_t* count, std::uint32_t value);

/// A lane with its libraries started, which takes too long to be left to the first task.
std::shared_ptr<kernels::Cuda> make_lane(int device);

}  // namespace tegula::runtime::cuda
