// Work that needs the dynamic loader's lock. dlopen holds that lock while it runs constructors, and these may
// wait for the very thread that calls us. So another thread runs the errand, and the caller can give up on
// it.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

namespace tegula::lapack {

enum class Errand { done, overdue, not_started };

/// The job runs within a Loading, and may outlive this call. While an earlier errand is overdue, the patience
/// counts from the start of that one, so a constructor is delayed only once.
Errand run_errand(std::function<void()> job, std::chrono::milliseconds patience);

/// It grows when an object is loaded or unloaded, and when an overdue errand ends. It is never 0, except
/// where Loading::is_safe() is false.
std::uint64_t loader_epoch();

/// Whether the loader's lock seems to be held for good. Tegula could not work then: it needs the lock to
/// load, to start its threads and drivers, and in each thread's first call.
bool is_loader_stuck();

}  // namespace tegula::lapack
