#include "src/runtime/base/limits.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "src/runtime/base/text.hpp"

namespace tegula::runtime {
namespace {

struct Limit {
  const char* name;
  Index bytes;
  Index left;
};

/// A number of /proc/self/statm, in bytes. It takes no memory, as there may be none.
Index process_size(int field) {
  std::array<char, 256> line{};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const bool is_read = read(file, line.data(), line.size() - 1) > 0;
  close(file);
  char* next = line.data();
  Index pages = 0;
  for (int i = 0; i <= field && is_read; ++i) pages = std::strtoll(next, &next, 10);
  return pages * sysconf(_SC_PAGESIZE);
}

std::optional<Limit> tightest_limit() {
  std::optional<Limit> tightest;
  const auto consider = [&](auto resource, const char* name, int field) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > INT64_MAX) return;
    const auto bytes = static_cast<Index>(limit.rlim_cur);
    const Index left = std::max<Index>(bytes - process_size(field), 0);
    if (!tightest || left < tightest->left) tightest = {name, bytes, left};
  };
  consider(RLIMIT_AS, "address space (ulimit -v)", 0);
  consider(RLIMIT_DATA, "data (ulimit -d)", 5);
  return tightest;
}

}  // namespace

std::optional<Index> host_room() {
  const std::optional<Limit> limit = tightest_limit();
  return limit ? std::optional(limit->left) : std::nullopt;
}

std::string memory_limit_note() {
  const std::optional<Limit> limit = tightest_limit();
  if (!limit) return {};
  return text("; the limit on ", limit->name, " leaves ", limit->left >> 20, " of ", limit->bytes >> 20,
              " MiB");
}

std::string why_no_thread() {
  return "the limit on threads (ulimit -u, or the cgroup's pids.max) allows too few" + memory_limit_note();
}

Index thread_bytes() {
  constexpr Index arena_bytes = Index{64} << 20;
  pthread_attr_t defaults;
  std::size_t stack = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &stack);
  pthread_attr_destroy(&defaults);
  return static_cast<Index>(stack) + arena_bytes;
}

SpareThreads::SpareThreads(int wanted) {
  const auto await_work = [](void* argument) -> void* {
    const auto [routine, own] =
        std::unique_ptr<std::future<Work>>(static_cast<std::future<Work>*>(argument))->get();
    return routine != nullptr ? routine(own) : nullptr;
  };
  spares_.reserve(wanted);
  while (size() < wanted) {
    std::promise<Work> promise;
    auto work = std::make_unique<std::future<Work>>(promise.get_future());
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, await_work, work.get()) != 0) return;
    static_cast<void>(work.release());
    spares_.emplace_back(thread, std::move(promise));
  }
}

void SpareThreads::keep(int count) {
  while (size() > count) pthread_join(take(nullptr, nullptr), nullptr);
}

pthread_t SpareThreads::take(Routine routine, void* argument) {
  const pthread_t thread = spares_.back().first;
  spares_.back().second.set_value({routine, argument});
  spares_.pop_back();
  return thread;
}

}  // namespace tegula::runtime
