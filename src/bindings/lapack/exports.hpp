// The exported functions: each routine under each of its names.
#pragma once

#include <cstddef>
#include <exception>

#include "src/bindings/lapack/call.hpp"
#include "src/bindings/lapack/cost_model.hpp"
#include "src/bindings/lapack/names.hpp"

namespace tegula::lapack {

/// Only LAPACK has an `info`.
template <Interface interface, class... Arguments>
void pass_on(void* own, Integer* info, Arguments... arguments) {
  const auto call = [own]<class... All>(All... all) { reinterpret_cast<void (*)(All...)>(own)(all...); };
  // Fortran expects the length of each letter, which callers from C may have left out.
  constexpr std::size_t length = 1;
  if constexpr (interface == Interface::lapack) {
    call(arguments..., info, length, length, length);
  } else if constexpr (interface == Interface::blas) {
    call(arguments..., length, length, length, length);
  } else {
    call(arguments...);
  }
}

/// False only for an integer that is not small. It sees just the first half of a wide one, which at worst
/// passes on a call that Tegula could have taken.
template <class Argument>
bool is_small(const Argument& argument) {
  if constexpr (std::same_as<decltype(with_width(argument, false)), In>) {
    return *with_width(argument, false) < cost::least_order;
  } else {
    return true;
  }
}

template <Interface interface, class Routine, class... Arguments>
[[gnu::noinline]] void serve(Symbol& symbol, const void* caller, const Routine& routine, Integer* info,
                             Arguments... arguments) {
  // A small product takes only a few times as long as a Call, so it goes without one.
  if (interface != Interface::lapack && (is_small(arguments) && ...) && ignores_small_products()) {
    if (void* const own = symbol.own(caller).address) {
      passing_on_to(own);
      return pass_on<interface>(own, info, arguments...);
    }
  }
  Call call(symbol, caller, info);
  // Tegula's C interface throws nothing, and a routine's own allocations come before it changes an input.
  try {
    routine(call, with_width(arguments, call.is_wide())...);
  } catch (const std::exception&) {
    call.give_up(TEGULA_OUT_OF_MEMORY, "out of memory on the host");
  }
  if (void* const own = call.end()) pass_on<interface>(own, info, arguments...);
}

/// The usual small product is passed on from here, where no other function need be called first.
template <Interface interface, class Routine, class... Arguments>
[[gnu::always_inline]] inline void enter(Symbol& symbol, const void* caller, const Routine& routine,
                                         Integer* info, Arguments... arguments) {
  if (interface != Interface::lapack && always_ignores_small_products && (is_small(arguments) && ...)) {
    if (const OwnRoutine* const own = symbol.settled(caller)) {
      passing_on_to(own->address);
      return pass_on<interface>(own->address, info, arguments...);
    }
  }
  serve<interface>(symbol, caller, routine, info, arguments...);
}

}  // namespace tegula::lapack

#define EXPORT_SPELLING(prefix, suffix, width, interface, name, parameters, ...)                   \
  extern "C" [[gnu::visibility("default")]] void prefix##name##suffix parameters {                 \
    static constinit Symbol symbol(#name, {#prefix, #suffix, Width::width}, Interface::interface); \
    enter<Interface::interface>(symbol, __builtin_return_address(0), name##routine, __VA_ARGS__);  \
  }

#define EXPORT_ROUTINE(interface, name, parameters, function, ...)                                    \
  constexpr auto name##routine = [](Call& call, auto... arguments) { function(call, arguments...); }; \
  FOR_EACH_SPELLING(EXPORT_SPELLING, interface, name, parameters, __VA_ARGS__)

/// These export a routine that calls function(call, arguments...), with each integer as an In or an Out.
/// LAPACK's last parameter is `info`, which is not among the arguments.
#define EXPORT_LAPACK(name, parameters, function, ...) \
  EXPORT_ROUTINE(lapack, name, parameters, function, info, __VA_ARGS__)
#define EXPORT_BLAS(name, parameters, function, ...) \
  EXPORT_ROUTINE(blas, name, parameters, function, nullptr, __VA_ARGS__)
#define EXPORT_CBLAS(name, parameters, function, ...) \
  EXPORT_ROUTINE(cblas, name, parameters, function, nullptr, __VA_ARGS__)
