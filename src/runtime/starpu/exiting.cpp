// There are no locks here, since a signal handler's exit() may come at any point.
#include "src/runtime/starpu/exiting.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <starpu.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "src/runtime/base/clock.hpp"
#include "src/runtime/device/blas_turns.hpp"
#include "src/runtime/starpu/runtime.hpp"
#include "src/runtime/starpu/simulation.hpp"
#include "src/runtime/trace/record.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {
namespace {

using namespace std::chrono_literals;

/// For a thread that holds tile matrices to get to waiting for them.
constexpr auto patience_with_holds = 1s;
/// For calls that may be waiting for the exiting thread itself, and would then never end.
constexpr auto patience_with_calls = 30s;
/// For the workers to notice a pause, and the copies under way to arrive.
constexpr auto time_to_pause = 50ms;
/// For the process to end, before a thread gets an exception that would probably abort it.
constexpr auto patience_with_exit = 10s;

enum class Stage {
  running,
  draining,         ///< only calls that have data on the GPUs are admitted
  exiting_thread,   ///< and of these only the exiting thread's
  without_drivers,  ///< none
};

std::atomic<Stage> stage = Stage::running;
std::atomic<bool> may_have_gpus = true;
std::atomic<bool> has_drivers = false;
std::atomic<int> engaged_threads = 0;
std::atomic<long> unfinished_tasks = 0;
std::atomic<bool> has_several_callers = false;
std::atomic<pthread_t> last_caller;
std::atomic<pthread_t> abandoning_thread;
thread_local int engagements = 0;
thread_local bool called_exit = false;

bool admits(Engagement::Need need) {
  const Stage now = stage;
  if (need == Engagement::Need::none) return now == Stage::running;
  return !may_have_gpus || now <= (called_exit ? Stage::exiting_thread : Stage::draining);
}

template <class Condition>
void wait_while(Condition condition, Clock::duration patience) {
  const Clock::time_point start = Clock::now();
  while (may_have_gpus && condition() && Clock::now() - start < patience) std::this_thread::sleep_for(1ms);
}

void leave_gpus(Stage next) {
  if (is_simulated || is_forked() || stage == Stage::without_drivers) return;
  called_exit = true;
  const int own = engagements > 0 ? 1 : 0;
  if (own > 0) abandoning_thread = pthread_self();
  if (Stage expected = Stage::running; stage.compare_exchange_strong(expected, Stage::draining)) {
    // Another thread may be about to wait for its tile matrices.
    if (has_several_callers || last_caller != pthread_self()) wait_while(is_held, patience_with_holds);
  }
  stage = next;
  // From the middle of a call or a task, this thread may be what the others are waiting for.
  const bool may_block_others = own > 0 || starpu_worker_get_id() >= 0;
  wait_while([&] { return engaged_threads > own || (unfinished_tasks > 0 && starpu_is_paused() == 0); },
             may_block_others ? patience_with_calls : Clock::duration::max());
  if (next == Stage::without_drivers && own > 0 && may_have_gpus && is_held()) {
    starpu_pause();  // the abandoned call keeps the workers awake, and its tiles on their way
    std::this_thread::sleep_for(time_to_pause);
  }
}

/// cuBLAS and cuSOLVER register more destructors whenever a call first needs some part of them. If we were
/// opened with dlopen, exit() from another thread than the main one does not pass through ours, and runs
/// those first. So our handler is registered again after a call: after each at first, and then ever more
/// rarely, which keeps the list to a few thousand entries.
void stay_ahead_of_drivers() {
  constexpr long eager_calls = 256;  // after so many, the gaps grow in proportion
  static std::atomic<long> calls = 0;
  static std::atomic<long> next = 0;
  if (!has_drivers || stage != Stage::running) return;
  const long count = calls++;
  if (count < next) return;
  next = count + 1 + count / eager_calls;
  precede_drivers_at_exit();
}

/// exit() destroys its thread's objects before it runs any handler, and the main thread's end only so. A
/// handler would come too late for what a driver has registered since, such as its compiler's destructors.
struct MainThreadsEnd {
  ~MainThreadsEnd() { leave_gpus(Stage::exiting_thread); }
};

[[gnu::constructor]] void install_handlers() {
  if (syscall(SYS_gettid) == getpid()) [[maybe_unused]]
    thread_local const MainThreadsEnd end;
  pthread_atfork(nullptr, nullptr, [] {
    stage = Stage::running;
    engaged_threads = engagements > 0 ? 1 : 0;
    unfinished_tasks = 0;
  });
}

/// It runs after the program's destructors, and before those of the libraries that we need.
[[gnu::destructor]] void finish() {
  leave_gpus(Stage::without_drivers);
  try {
    record().write_trace();
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "tegula: %s\n", error.what()));
  }
  if (!is_simulated) end_blas_turns();
}

}  // namespace

Engagement::Engagement(Need need) {
  if (engagements++ > 0) return;
  ++engaged_threads;  // first, so that either exit() sees this thread or this thread sees exit()
  const pthread_t earlier = last_caller.exchange(pthread_self());
  if (earlier != pthread_t{} && earlier != pthread_self()) has_several_callers = true;
  if (admits(need)) return;
  is_admitted_ = false;
  --engagements;
  --engaged_threads;
  if (need == Need::gpus) refuse_at_exit();
}

Engagement::~Engagement() {
  if (!is_admitted_ || --engagements > 0) return;
  stay_ahead_of_drivers();
  --engaged_threads;
}

bool has_abandoned_its_call(pthread_t thread) { return abandoning_thread == thread; }

void refuse_at_exit() {
  if (!called_exit) {
    while (engaged_threads > 0 || unfinished_tasks > 0) std::this_thread::sleep_for(10ms);
    std::this_thread::sleep_for(patience_with_exit);
  }
  throw Error("the process is exiting, so data on its GPUs can no longer be reached");
}

void note_gpus(bool are_possible) { may_have_gpus = are_possible; }

void precede_drivers_at_exit() {
  has_drivers = true;
  static_cast<void>(std::atexit([] { leave_gpus(Stage::without_drivers); }));
}

void count_unfinished_tasks(int change) { unfinished_tasks += change; }

}  // namespace tegula::runtime

/// For the drop-in, which opens us with dlopen and has an exit() of its own.
extern "C" [[gnu::visibility("default")]] void tegula_exit_begins() noexcept {
  tegula::runtime::leave_gpus(tegula::runtime::Stage::exiting_thread);
}

/// What MainThreadsEnd does for the main thread, this does for the others.
extern "C" [[gnu::visibility("default")]] void exit(int status) noexcept {
  tegula_exit_begins();
  reinterpret_cast<decltype(&exit)>(dlsym(RTLD_NEXT, "exit"))(status);
  std::_Exit(status);
}
