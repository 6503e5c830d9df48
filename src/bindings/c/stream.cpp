// The caller's stream and allocator, for C.
#include <memory>
#include <utility>

#include "src/bindings/c/stack_arguments.hpp"

using namespace tegula;
using c::Arguments;
using c::run;

struct tegula_pending {
  Pending<StackStatus> statuses;
};

namespace {

// Not unique_ptrs, which exit() would destroy before the program's last calls.
thread_local OnStream* on_stream = nullptr;
thread_local MemoryQuery* query = nullptr;

std::optional<Allocator> allocator_of(const Arguments& x, const tegula_allocator* given) {
  if (given == nullptr) return {};
  if (given->allocate == nullptr || given->release == nullptr)
    x.refuse("allocator", "lacks a function to allocate or to release");
  Allocator allocator{[own = *given](std::size_t bytes, int device, Stream stream) {
                        return own.allocate(own.context, bytes, device, stream);
                      },
                      [own = *given](void* block, std::size_t bytes, int device, Stream stream) {
                        own.release(own.context, block, bytes, device, stream);
                      }};
  if (given->available != nullptr)
    allocator.available = [own = *given](int device) { return own.available(own.context, device); };
  return allocator;
}

void require(bool condition, const char* routine, const char* problem) {
  if (!condition) throw Error(std::string(routine) + ": " + problem);
}

}  // namespace

tegula_status tegula_set_allocator(const tegula_allocator* allocator) {
  return run("set_allocator", [&](const Arguments& x) { set_allocator(allocator_of(x, allocator)); });
}

tegula_status tegula_begin_stream(void* stream, const tegula_stream_options* options) {
  return run("begin_stream", [&](const Arguments& x) {
    require(on_stream == nullptr, "begin_stream", "this thread has not ended its last stream");
    const tegula_stream_options given = options != nullptr ? *options : tegula_stream_options{};
    if (given.info != nullptr && given.info_count < 1)
      x.refuse("info_count", "must say how many entries `info` has");
    const std::size_t count = given.info != nullptr ? given.info_count : 0;
    on_stream = new OnStream(static_cast<Stream>(stream),
                             {allocator_of(x, given.allocator), {given.info, count}, given.waits != 0});
  });
}

tegula_status tegula_end_stream() {
  return run("end_stream", [](const Arguments&) {
    require(on_stream != nullptr, "end_stream", "this thread has begun no stream");
    delete std::exchange(on_stream, nullptr);
  });
}

tegula_status tegula_last_pending(tegula_pending** pending) {
  return run("last_pending", [&](const Arguments& x) {
    x.at("pending", pending) = nullptr;
    require(on_stream != nullptr, "last_pending", "this thread has begun no stream");
    *pending = new tegula_pending{on_stream->stack_status()};
  });
}

int tegula_is_ready(const tegula_pending* pending) {
  try {
    return static_cast<int>(pending == nullptr || pending->statuses.is_ready());
  } catch (const std::exception&) {  // tegula_wait() says what is wrong, at once
    return 1;
  }
}

tegula_status tegula_wait(tegula_pending* pending, tegula_outcome* outcomes, int64_t count) {
  const std::unique_ptr<tegula_pending> owner(pending);
  return c::guarded("wait", outcomes, count, [&](const Arguments& x) {
    if (outcomes != nullptr && count < 0) x.refuse("count", "is negative");
    return x.at("pending", pending).statuses.get();
  });
}

tegula_status tegula_begin_memory_query() {
  return run("begin_memory_query", [](const Arguments&) {
    require(query == nullptr, "begin_memory_query", "this thread has not ended its last query");
    query = new MemoryQuery;
  });
}

tegula_status tegula_end_memory_query(size_t* bytes) {
  return run("end_memory_query", [&](const Arguments& x) {
    require(query != nullptr, "end_memory_query", "this thread has begun no query");
    const std::unique_ptr<MemoryQuery> ended(std::exchange(query, nullptr));
    x.at("bytes", bytes) = ended->bytes();
  });
}
