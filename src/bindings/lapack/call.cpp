#include "src/bindings/lapack/call.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdio>
#include <string_view>

// A reference, unlike dlsym, makes the linker export the handler of a program that has its own.
extern "C" [[gnu::weak]] void xerbla_(const char*, const void*, std::size_t);

namespace tegula::lapack {
namespace {

/// `info` is this plus Tegula's negative status, beyond the number of any argument.
constexpr Index failure = -1000;

/// Set while the program's own LAPACK serves a call that Tegula could not. The routines that it calls in turn
/// are passed on too, as Tegula might fail again in one of them, when the inputs are already half changed.
thread_local bool stands_aside = false;

/// The symbol's name without its last underscore, such as dpotrf.
std::string_view routine_name(const Symbol& symbol) {
  const std::string_view name = symbol.name();
  return name.substr(0, name.size() - 1);
}

/// `info` has no room for a reason, so the reason is printed, as xerbla prints its own.
void complain(const Symbol& symbol, const char* consequence, const char* reason) {
  const std::string_view name = routine_name(symbol);
  static_cast<void>(std::fprintf(stderr, "tegula: %.*s %s: %s\n", static_cast<int>(name.size()), name.data(),
                                 consequence, reason));
}

}  // namespace

Call::~Call() {
  if (has_stepped_aside_) stands_aside = false;
}

bool Call::takes(bool is_large) {
  is_passed_on_ = own_.address != nullptr && (!(is_large || library::has_tile_size()) || stands_aside);
  return !is_passed_on_;
}

bool Call::accepts(std::initializer_list<Rule> rules) {
  const auto* const broken = std::ranges::find(rules, false, &Rule::is_kept);
  illegal_argument_ = broken == rules.end() ? 0 : broken->position;
  info_.set(-illegal_argument_);
  return illegal_argument_ == 0;
}

bool Call::begin(std::initializer_list<Output> outputs) {
  std::ranges::copy(outputs, outputs_.begin());
  // Tegula's BLAS would refuse such a side only once the work is under way.
  const auto is_too_long = [](const Output& output) {
    return std::max(output.array.rows, output.array.cols) > INT_MAX;
  };
  if (std::ranges::any_of(outputs, is_too_long) && steps_aside()) return false;

  const char* problem = own_.address != nullptr ? library::why_no_room() : nullptr;
  if (problem != nullptr) {
    give_up(TEGULA_OUT_OF_MEMORY, problem);
    return false;
  }
  if (!library::load(own_.address == nullptr) && steps_aside()) return false;
  problem = library::why_not_loaded();
  if (problem != nullptr) give_up(TEGULA_RUNTIME_ERROR, problem);
  return problem == nullptr;
}

bool Call::finished(tegula_status status) {
  if (status >= 0) {
    info_.set(TEGULA(last_info)());
    return true;
  }
  const bool is_spoilt = std::ranges::any_of(outputs_, [](const Output& output) {
    return output.is_input && TEGULA(last_call_changed)(output.array.data) != 0;
  });
  is_spoilt ? fail(status, TEGULA(last_error)()) : give_up(status, TEGULA(last_error)());
  if (status == TEGULA_OUT_OF_MEMORY) library::release_memory();
  return false;
}

bool Call::steps_aside() {
  is_passed_on_ = has_stepped_aside_ = own_.address != nullptr;
  if (has_stepped_aside_) stands_aside = true;
  return has_stepped_aside_;
}

void Call::give_up(tegula_status status, const char* reason) {
  if (!steps_aside()) return fail(status, reason);
  static std::atomic_flag has_complained;
  if (!has_complained.test_and_set()) complain(symbol_, "is left to the program's own LAPACK", reason);
}

/// The outputs become NaN because most callers never look at `info`, LAPACK's own routines among them.
void Call::fail(tegula_status status, const char* reason) {
  for (const Output& output : outputs_) output.fill_with_nan();
  info_.set(failure + status);
  complain(symbol_, "failed, and its results are NaN", reason);
}

void* Call::end() {
  if (illegal_argument_ == 0) return is_passed_on_ ? own_.address : nullptr;
  const auto its_name = symbol_.spelling().of("xerbla_");
  auto* handler = symbol_.spelling().is_plain()
                      ? xerbla_
                      : reinterpret_cast<decltype(&xerbla_)>(dlsym(RTLD_DEFAULT, its_name.data()));
  for (const void* const library : {caller_, static_cast<const void*>(own_.address)}) {
    if (handler == nullptr)
      handler = reinterpret_cast<decltype(handler)>(find_beside(library, its_name.data()));
  }
  const std::string_view routine = routine_name(symbol_);
  std::array<char, 7> name{};
  for (std::size_t i = 0; i + 1 < name.size(); ++i) name[i] = i < routine.size() ? capital(routine[i]) : ' ';
  const auto narrow = static_cast<std::int32_t>(illegal_argument_);
  const void* const position = own_.is_wide ? static_cast<const void*>(&illegal_argument_) : &narrow;
  if (handler != nullptr) handler(name.data(), position, name.size() - 1);
  return nullptr;
}

}  // namespace tegula::lapack
