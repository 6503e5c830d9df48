#include "src/bindings/lapack/errand.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "src/bindings/lapack/loading.hpp"
#include "src/bindings/lapack/objects.hpp"

namespace tegula::lapack {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Clock::time_point never = Clock::time_point::max();
constinit std::atomic<Clock::time_point> overdue_start = never;
constinit std::atomic<std::uint64_t> late_endings = 0;

[[gnu::constructor]] void forget_errands_in_children() {
  pthread_atfork(nullptr, nullptr, [] {
    if (overdue_start.exchange(never) != never) ++late_endings;
  });
}

struct Progress {
  std::mutex mutex;
  std::condition_variable has_changed;
  bool is_done = false;
  bool is_given_up = false;
};

void work(const std::function<void()>& job, Progress& progress) {
  // The long wait for the lock comes before the Loading, so that a constructor may still fork or exit.
  Dl_info unused;
  dladdr(&late_endings, &unused);
  const Loading loading;
  job();
  const std::scoped_lock lock(progress.mutex);
  progress.is_done = true;
  if (progress.is_given_up) {
    overdue_start = never;
    ++late_endings;
  }
  progress.has_changed.notify_one();
}

/// A call of BLAS is no point of cancellation, but a wait would be.
class Uncancellable {
 public:
  Uncancellable() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  Uncancellable(const Uncancellable&) = delete;
  Uncancellable& operator=(const Uncancellable&) = delete;
  ~Uncancellable() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace

Errand run_errand(std::function<void()> job, std::chrono::milliseconds patience) {
  const Uncancellable uncancellable;
  while (overdue_start.load() != never) {
    if (Clock::now() - patience > overdue_start.load()) return Errand::overdue;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  const Clock::time_point start = Clock::now();
  std::shared_ptr<Progress> progress;
  try {
    progress = std::make_shared<Progress>();
    const Loading loading;  // the thread inherits its mask, and so takes none of the program's signals
    std::thread([job = std::move(job), progress] { work(job, *progress); }).detach();
  } catch (const std::exception&) {
    return Errand::not_started;
  }
  std::unique_lock lock(progress->mutex);
  if (progress->has_changed.wait_for(lock, patience, [&] { return progress->is_done; })) return Errand::done;
  progress->is_given_up = true;
  overdue_start = start;
  return Errand::overdue;
}

std::uint64_t loader_epoch() {
  const Loading loading;
  return loading.is_safe() ? changes_of_objects() + late_endings : 0;
}

bool is_loader_stuck() {
  // Longer than most libraries take to load, Tegula among them.
  constexpr std::chrono::milliseconds patience(1000);
  // No constructor can be running unless an object has been loaded since the lock was last free.
  [[gnu::tls_model("initial-exec")]] thread_local std::uint64_t last_free = UINT64_MAX;
  const std::uint64_t epoch = loader_epoch();
  if (epoch == last_free) return false;
  if (run_errand([] {}, patience) == Errand::overdue) return true;
  last_free = epoch;
  return false;
}

}  // namespace tegula::lapack
