#include "src/bindings/lapack/call.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>

// A reference, unlike dlsym, makes the linker export the handler of a program that has its own.
extern "C" [[gnu::weak]] void xerbla_(const char*, const int*, std::size_t);

namespace tegula::lapack {
namespace {

/// `info` is this plus Tegula's negative status, beyond the number of any argument.
constexpr Int failure = -1000;

Dl_info object_at(const void* address) {
  Dl_info object{};
  dladdr(address, &object);
  return object;
}

/// Searches the caller's object and its dependencies. Those of a module that was opened locally, as Python
/// and R do, are not in the global scope.
void* find_beside(const void* caller, const char* name) {
  const char* const file = object_at(caller).dli_fname;
  void* const handle = file != nullptr ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (handle == nullptr) return nullptr;
  void* const found = dlsym(handle, name);
  // The handle stays open otherwise, so that what was found stays loaded.
  if (found != nullptr && object_at(found).dli_fbase != object_at(&failure).dli_fbase) return found;
  dlclose(handle);
  return nullptr;
}

/// Without the underscore.
std::string_view routine_name(const Symbol& symbol) {
  const std::string_view name = symbol.name;
  return name.substr(0, name.size() - 1);
}

/// `info` has no room for a cause, so it goes where xerbla's messages go.
void complain(const Symbol& symbol, const char* consequence, const char* reason) {
  const std::string_view name = routine_name(symbol);
  static_cast<void>(std::fprintf(stderr, "tegula: %.*s %s: %s\n", static_cast<int>(name.size()), name.data(),
                                 consequence, reason));
}

}  // namespace

void* Call::own_routine() {
  if (void* const known = symbol_.own) return known;
  void* const next = dlsym(RTLD_NEXT, symbol_.name);
  void* const found = next != nullptr ? next : find_beside(caller_, symbol_.name);
  if (found != nullptr) symbol_.own = found;
  return found;
}

bool Call::takes(bool is_large) {
  const bool needs_workers = is_large || library::has_tile_size();
  if (!needs_workers) successor_ = own_routine();
  if (successor_ != nullptr) return false;
  if (const char* const problem = library::load()) {
    give_up(TEGULA_RUNTIME_ERROR, problem);
    return false;
  }
  // Now, since after a failure within a routine the arrays could not be handed on.
  const tegula_status status = needs_workers ? TEGULA(start)() : TEGULA_SUCCESS;
  if (status != TEGULA_SUCCESS) give_up(status, TEGULA(last_error)());
  return status == TEGULA_SUCCESS;
}

bool Call::accepts(std::initializer_list<Rule> rules) {
  const auto* const broken =
      std::find_if(rules.begin(), rules.end(), [](Rule rule) { return !rule.is_kept; });
  *info_ = broken == rules.end() ? 0 : -broken->position;
  if (broken == rules.end()) return true;

  auto* const handler =
      xerbla_ != nullptr ? xerbla_ : reinterpret_cast<decltype(&xerbla_)>(find_beside(caller_, "xerbla_"));
  std::string name(routine_name(symbol_));
  name.resize(6, ' ');
  std::ranges::transform(name, name.begin(), capital);
  if (handler != nullptr) handler(name.c_str(), &broken->position, name.size());
  return false;
}

bool Call::finished(tegula_status status) {
  if (status >= 0) {
    *info_ = static_cast<Int>(TEGULA(last_info)());
  } else if (status == TEGULA_INVALID_ARGUMENT) {  // such as arrays that overlap
    give_up(status, TEGULA(last_error)());
  } else {
    fail(status, TEGULA(last_error)());
  }
  return status >= 0;
}

void Call::give_up(tegula_status status, const char* reason) {
  successor_ = own_routine();
  if (successor_ == nullptr) return fail(status, reason);
  static std::atomic_flag has_complained;
  if (!has_complained.test_and_set()) complain(symbol_, "is left to the program's own LAPACK", reason);
}

void Call::fail(tegula_status status, const char* reason) {
  *info_ = failure + status;
  complain(symbol_, "failed", reason);
}

}  // namespace tegula::lapack
