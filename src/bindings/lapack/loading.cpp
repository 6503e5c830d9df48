#include "src/bindings/lapack/loading.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "src/bindings/lapack/library.hpp"
#include "src/runtime/base/fork_gate.hpp"

namespace tegula::lapack {
namespace {

constinit runtime::ForkGate gate;
constinit std::atomic<bool> is_closed = false;
[[gnu::tls_model("initial-exec")]] thread_local int depth = 0;

[[gnu::destructor]] void close_at_exit() {
  is_closed = true;
  if (depth == 0) gate.await_none(std::chrono::seconds(30));
}

/// exit() destroys its thread's objects before it runs any handler. This serves a return from main.
struct MainThreadsEnd {
  ~MainThreadsEnd() { close_at_exit(); }
};

[[gnu::constructor]] void install_handlers() {
  if (syscall(SYS_gettid) == getpid()) [[maybe_unused]]
    thread_local const MainThreadsEnd end;
  pthread_atfork([] { gate.before_fork(); }, [] { gate.in_parent(); },
                 [] {
                   if (!gate.in_child()) is_closed = true;
                 });
}

}  // namespace

Loading::Loading() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) sigdelset(&signals, own);
  pthread_sigmask(SIG_BLOCK, &signals, &signals_before_);
  if (depth++ == 0) gate.lock();  // first, so that either exit() sees this thread or this thread sees exit()
  is_safe_ = !is_closed;
}

Loading::~Loading() {
  if (--depth == 0) gate.unlock();
  pthread_sigmask(SIG_SETMASK, &signals_before_, nullptr);
}

}  // namespace tegula::lapack

/// Serves an exit() from any thread but the main one. An atexit handler would be too late: it would run after
/// those that the libraries being loaded have registered.
extern "C" [[gnu::visibility("default")]] void exit(int status) noexcept {
  tegula::lapack::close_at_exit();
  tegula::lapack::library::announce_exit();
  reinterpret_cast<decltype(&exit)>(dlsym(RTLD_NEXT, "exit"))(status);
  std::_Exit(status);
}
