#include "src/runtime/starpu/embedding.hpp"

#include <starpu.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "src/runtime/base/device_id.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/device/breakdown.hpp"

namespace tegula::runtime {

void StarPuVariables::suggest(const char* name, const std::string& value) {
  if (starpu_getenv(name) == nullptr) set(name, value);
}

std::string starpu_version() {
  return text(STARPU_MAJOR_VERSION, ".", STARPU_MINOR_VERSION, ".", STARPU_RELEASE_VERSION);
}

#ifdef STARPU_HAVE_EMBEDDER
namespace {

std::mutex variables_mutex;
thread_local bool is_our_call = false;
/// The program's start may overlap the preparations for ours, and would abort on a mix of its variables and
/// ours.
thread_local bool starts_for_program = false;
thread_local SpareThreads* spare_threads = nullptr;
std::atomic<bool> is_our_starpu = false;

std::map<std::string, char*, std::less<>>& variables() {
  static auto& all = *new std::map<std::string, char*, std::less<>>;  // StarPU may still ask at exit
  return all;
}

char* get_variable(const char* name) {
  if (starts_for_program) return std::getenv(name);
  const std::scoped_lock lock(variables_mutex);
  const auto found = variables().find(std::string_view(name));
  return found != variables().end() ? found->second : std::getenv(name);
}

int create_thread([[maybe_unused]] starpu_pthread_t* thread, [[maybe_unused]] void* (*run)(void*),
                  [[maybe_unused]] void* argument) {
#ifndef STARPU_SIMGRID  // which has no real threads
  if (spare_threads == nullptr || spare_threads->size() == 0)
    return pthread_create(thread, nullptr, run, argument);
  *thread = spare_threads->take(run, argument);
#endif
  return 0;
}

void begin_programs_start() {
  before_programs_start();
  starts_for_program = true;
}

/// The program's own tasks would not learn that their data is spoilt, so with those StarPU aborts as ever.
template <int FirstDevice>
int take_failure(int number, const char* cause) {
  if (!is_our_starpu || is_starpu_shared()) return 0;
  breakdown().report(FirstDevice + number, cause);
  return 1;
}

template <void (&Tell)()>
void if_programs_call() noexcept {
  if (!is_our_call) Tell();
}

[[gnu::constructor]] void install_callbacks() {
  static constexpr starpu_embedder callbacks{get_variable,
                                             create_thread,
                                             if_programs_call<begin_programs_start>,
                                             if_programs_call<after_sharing_changed>,
                                             take_failure<0>,
                                             take_failure<first_opencl>};
  starpu_set_embedder(&callbacks);
}

}  // namespace

StarPuVariables::StarPuVariables() {
  starts_for_program = false;
  const std::scoped_lock lock(variables_mutex);
  before_ = variables();
}

StarPuVariables::~StarPuVariables() {
  const std::scoped_lock lock(variables_mutex);
  variables().swap(before_);
}

// NOLINTNEXTLINE(*-to-static): only while an object lives
void StarPuVariables::set(const char* name, const std::optional<std::string>& value) {
  char* const kept = value ? lasting(*value) : nullptr;  // StarPU keeps some of the pointers
  const std::scoped_lock lock(variables_mutex);
  variables()[name] = kept;
}

int start_starpu_on(SpareThreads& threads, starpu_conf& conf) {
  is_our_call = true;
  spare_threads = &threads;
  is_our_starpu = true;
  const int status = starpu_init(&conf);
  is_our_starpu = status == 0;
  spare_threads = nullptr;
  is_our_call = false;
  return status;
}

bool join_starpu() { return starpu_is_initialized() != 0 && starpu_join() != 0; }

void leave_starpu() {
  is_our_call = true;
  starpu_shutdown();
  is_our_starpu = false;
  is_our_call = false;
}

bool is_starpu_shared() { return starpu_get_user_count() > 1; }

#else

StarPuVariables::StarPuVariables() : environment_(std::in_place) {}
StarPuVariables::~StarPuVariables() = default;

void StarPuVariables::set(const char* name, const std::optional<std::string>& value) {
  environment_->set(name, value);
}

int start_starpu_on(SpareThreads& threads, starpu_conf& conf) {
  threads.keep(0);  // they have shown that there is room for StarPU's own
  return starpu_init(&conf);
}

bool join_starpu() { return starpu_is_initialized() != 0 && starpu_init(nullptr) == 0; }
void leave_starpu() { starpu_shutdown(); }
bool is_starpu_shared() { return false; }

#endif

}  // namespace tegula::runtime
