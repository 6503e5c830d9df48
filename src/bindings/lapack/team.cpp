#include "src/bindings/lapack/team.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "src/bindings/lapack/loading.hpp"

namespace tegula::lapack {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

constexpr int largest_team = 16;
/// A longer pause ends a run. So helpers do not spin beside the program's other work.
constexpr microseconds longest_pause(100);
/// So does a job that one thread does faster than this, since to share it would gain nothing.
constexpr microseconds shortest_job(5);
/// Hiring takes a fraction of this, so a run that ends just then loses little.
constexpr microseconds run_before_hiring(3000);
constexpr microseconds idle_before_leaving(1000);
/// After this, a waiting thread offers its core, which the one that it waits for may need.
constexpr microseconds spin_before_yielding(20);

enum class State { done, offered, taken };

/// Each has its own pair of cache lines, as processors fetch them in pairs.
struct alignas(128) Seat {
  std::atomic<State> state = State::done;
  std::atomic<bool> has_helper = false;
  Team::Part part = nullptr;
  const void* job = nullptr;
  int parts = 0;
};

constinit std::array<Seat, largest_team> seats;  ///< the first is the caller's
constinit std::atomic<bool> is_in_use = false;
// These belong to the thread that has the team.
constinit Clock::time_point last_end;
constinit Clock::time_point next_hiring;
constinit int hired = 1;

[[gnu::constructor]] void dismiss_in_children() {
  pthread_atfork(nullptr, nullptr, [] {
    for (Seat& seat : seats) {
      seat.state = State::done;
      seat.has_helper = false;
    }
    last_end = {};
    is_in_use = false;
  });
}

/// False if the patience runs out first.
bool await(const Seat& seat, State state, Clock::duration patience) {
  const Clock::time_point start = Clock::now();
  while (seat.state != state) {
    const Clock::duration waited = Clock::now() - start;
    if (waited > patience) return false;
    if (waited > spin_before_yielding) sched_yield();
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  return true;
}

void work_unless_taken(int number) {
  Seat& seat = seats[number];
  State offered = State::offered;
  if (seat.state != offered || !seat.state.compare_exchange_strong(offered, State::taken)) return;
  seat.part(seat.job, number, seat.parts);
  seat.state.store(State::done, std::memory_order_release);
}

void help(int number) {
  while (await(seats[number], State::offered, idle_before_leaving)) work_unless_taken(number);
  seats[number].has_helper = false;
}

/// Fills the empty seats, and returns the size of the team.
int hire(int threads) {
  // Helpers inherit this thread's cores.
  if (cpu_set_t cores; sched_getaffinity(0, sizeof(cores), &cores) == 0)
    threads = std::min(threads, CPU_COUNT(&cores));
  for (int number = 1; number < threads; ++number) {
    if (seats[number].has_helper.exchange(true)) continue;
    try {
      const Loading loading;  // the thread inherits its mask, and so takes none of the program's signals
      std::thread(help, number).detach();
    } catch (const std::exception&) {
      seats[number].has_helper = false;
      return number;
    }
  }
  return threads;
}

}  // namespace

Team::Team(int most_threads) : is_ours_(!is_in_use.exchange(true)) {
  if (!is_ours_) return;
  start_ = Clock::now();
  if (start_ - last_end > longest_pause) {
    hired = 1;
    next_hiring = start_ + run_before_hiring;
  } else if (start_ >= next_hiring) {
    hired = hire(std::min(most_threads, largest_team));
    next_hiring = Clock::now() + run_before_hiring;
  }
  threads_ = std::min(hired, most_threads);
}

Team::~Team() {
  if (!is_ours_) return;
  const Clock::time_point now = Clock::now();
  last_end = has_helpers() || now - start_ >= shortest_job ? now : Clock::time_point();
  is_in_use.store(false, std::memory_order_release);
}

void Team::share(Part part, const void* job) const {
  for (int number = 1; number < threads_; ++number) {
    Seat& seat = seats[number];
    seat.part = part;
    seat.job = job;
    seat.parts = threads_;
    seat.state.store(State::offered, std::memory_order_release);
  }
  part(job, 0, threads_);
  for (int number = 1; number < threads_; ++number) work_unless_taken(number);
  for (int number = 1; number < threads_; ++number) await(seats[number], State::done, Clock::duration::max());
}

}  // namespace tegula::lapack
