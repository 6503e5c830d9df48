#include "src/bindings/lapack/call.hpp"

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdio>
#include <string_view>
#include <utility>

#include "src/bindings/lapack/errand.hpp"
#include "src/bindings/lapack/loading.hpp"
#include "src/bindings/lapack/report.hpp"
#include "src/bindings/lapack/search.hpp"
#include "src/bindings/lapack/settings.hpp"

// A reference, unlike dlsym, makes the linker export the handler of a program that has its own.
extern "C" [[gnu::weak]] void xerbla_(const char*, const void*, std::size_t);

namespace tegula::lapack {
namespace {

/// `info` is this plus Tegula's negative status, beyond the number of any argument.
constexpr Index failure = -1000;

/// Set while the program's own library serves a call that was passed on. The routines that it calls in turn
/// are passed on too: Tegula might fail again in one of them, when the inputs are already half changed, and
/// the report would count their time twice.
[[gnu::tls_model("initial-exec")]] thread_local bool stands_aside = false;

/// `info` has no room for a reason, so the reason is printed, as xerbla prints its own.
void complain(const Symbol& symbol, const char* consequence, const char* reason) {
  const std::string_view name = without_underscore(symbol.name());
  static_cast<void>(std::fprintf(stderr, "tegula: %.*s %s: %s\n", static_cast<int>(name.size()), name.data(),
                                 consequence, reason));
}

/// The global one, or else the first that one of these libraries reaches. Null if there is none.
decltype(&xerbla_) find_xerbla(const Spelling& spelling, std::initializer_list<const void*> libraries) {
  if (spelling.is_plain() && xerbla_ != nullptr) return xerbla_;
  const bool is_stuck = is_loader_stuck();
  const Loading loading;
  const Search search{is_stuck ? Access::none : loading.is_safe() ? Access::full : Access::no_opening};
  const auto name = spelling.of("xerbla_");
  void* found = spelling.is_plain() ? nullptr : search.in_global_scope(name.data());
  for (const void* const library : libraries) {
    if (found == nullptr) found = search.in(object_at(library), name.data());
  }
  return reinterpret_cast<decltype(&xerbla_)>(found);
}

}  // namespace

Call::~Call() {
  if (holds_inner_calls_) stands_aside = false;
  if (!start_) return;
  record(symbol_.name(), outputs_ || is_passed_on(verdict_) ? verdict_ : Verdict::answered, work_.order,
         std::chrono::steady_clock::now() - *start_);
}

bool Call::takes(const Work& work) {
  work_ = work;
  if (own_.address != nullptr)
    verdict_ = stands_aside ? Verdict::nested : decide(work, own_, symbol_.interface());
  if (settings().reports && verdict_ != Verdict::nested) start_ = std::chrono::steady_clock::now();
  return !is_passed_on(verdict_);
}

bool Call::accepts(std::initializer_list<Rule> rules) {
  const auto* const broken = std::ranges::find(rules, false, &Rule::is_kept);
  illegal_argument_ = broken == rules.end() ? 0 : broken->position;
  info_.set(-illegal_argument_);
  if (illegal_argument_ != 0 && symbol_.interface() != Interface::lapack) steps_aside(Verdict::unsuited);
  return illegal_argument_ == 0;
}

bool Call::multiplies(const tegula_matrix& result, bool has_terms) {
  return result.rows > 0 && result.cols > 0 && (has_terms || !steps_aside(Verdict::unsuited));
}

bool Call::begin(std::initializer_list<Output> outputs) {
  std::ranges::copy(outputs, outputs_.emplace().begin());
  // Tegula's BLAS would refuse such a side only once the work is under way.
  const auto is_too_long = [](const Output& output) {
    return std::max(output.array.rows, output.array.cols) > INT_MAX;
  };
  if (std::ranges::any_of(outputs, is_too_long) && steps_aside(Verdict::unsuited)) return false;

  const bool is_by_cost = verdict_ == Verdict::large;
  if (is_by_cost && !repays_start(work_, own_) && steps_aside(Verdict::start_not_repaid)) return false;
  if (!loads()) return false;
  if (is_by_cost) {
    // An illegal option is a failure to be named, and not the lack of a GPU.
    if (tegula_options options; TEGULA(get_options)(&options) != TEGULA_SUCCESS) {
      give_up(TEGULA_INVALID_ARGUMENT, TEGULA(last_error)());
      return false;
    }
    verdict_ = confirm(work_, own_);
    if (is_passed_on(verdict_)) return false;
  }
  turn_.emplace();
  return true;
}

bool Call::loads() {
  const char* problem = own_.address != nullptr ? library::why_no_room() : nullptr;
  if (problem != nullptr) {
    give_up(TEGULA_OUT_OF_MEMORY, problem);
    return false;
  }
  if (own_.address != nullptr && is_loader_stuck() && steps_aside(Verdict::loader_is_stuck)) return false;
  if (!library::load(own_.address == nullptr) && steps_aside(Verdict::unavailable)) return false;
  problem = library::why_not_loaded();
  if (problem != nullptr) give_up(TEGULA_RUNTIME_ERROR, problem);
  return problem == nullptr;
}

bool Call::finished(tegula_status status) {
  if (status >= 0) {
    info_.set(TEGULA(last_info)());
    return true;
  }
  const bool is_spoilt = std::ranges::any_of(*outputs_, [](const Output& output) {
    return output.is_input && TEGULA(last_call_changed)(output.array.data) != 0;
  });
  is_spoilt ? fail(status, TEGULA(last_error)()) : give_up(status, TEGULA(last_error)());
  if (status == TEGULA_OUT_OF_MEMORY) library::release_memory();
  return false;
}

bool Call::steps_aside(Verdict why) {
  if (own_.address != nullptr) verdict_ = why;
  return own_.address != nullptr;
}

void Call::give_up(tegula_status status, const char* reason) {
  if (!steps_aside(Verdict::refused)) return fail(status, reason);
  static std::atomic_flag has_complained;
  if (!has_complained.test_and_set())
    complain(symbol_,
             symbol_.interface() == Interface::lapack ? "is left to the program's own LAPACK"
                                                      : "is left to the program's own BLAS",
             reason);
}

/// The outputs become NaN because most callers never look at `info`, LAPACK's own routines among them.
void Call::fail(tegula_status status, const char* reason) {
  for (const Output& output : outputs_.value_or(std::array<Output, 4>())) output.fill_with_nan();
  info_.set(failure + status);
  verdict_ = Verdict::failed;
  complain(symbol_, "failed, and its results are NaN", reason);
}

void* Call::end() {
  turn_.reset();
  if (!is_passed_on(verdict_)) {
    if (illegal_argument_ != 0) tell_xerbla();
    return nullptr;
  }
  // The inner calls of a small call are small too. And a jump out of xerbla, as in R, would leave the mark
  // set.
  const bool is_small = verdict_ == Verdict::small || verdict_ == Verdict::below_threshold;
  holds_inner_calls_ = (!is_small || start_) && !std::exchange(stands_aside, true);
  passing_on_to(own_.address);
  return own_.address;
}

void Call::tell_xerbla() {
  auto* const handler = find_xerbla(symbol_.spelling(), {caller_, own_.address});
  // BLAS has no other way to tell. And in a call of CBLAS, the positions are not those that we have counted.
  if (symbol_.interface() == Interface::cblas ||
      (symbol_.interface() == Interface::blas && handler == nullptr))
    return complain(symbol_, "has done nothing", "an argument is illegal");
  const std::string_view routine = without_underscore(symbol_.name());
  std::array<char, 7> name{};
  for (std::size_t i = 0; i + 1 < name.size(); ++i) name[i] = i < routine.size() ? capital(routine[i]) : ' ';
  const auto narrow = static_cast<std::int32_t>(illegal_argument_);
  const void* const position = own_.is_wide ? static_cast<const void*>(&illegal_argument_) : &narrow;
  if (handler != nullptr) handler(name.data(), position, name.size() - 1);
}

}  // namespace tegula::lapack
