// The exported functions: each routine under each of its names.
#pragma once

#include <cstddef>
#include <exception>

#include "src/bindings/lapack/call.hpp"
#include "src/bindings/lapack/names.hpp"

namespace tegula::lapack {

template <class Routine, class... Arguments>
void serve(Symbol& symbol, const void* caller, const Routine& routine, Integer* info,
           Arguments*... arguments) {
  Call call(symbol, caller, info);
  // Tegula's C interface throws nothing, and a routine's own allocations come before it changes an input.
  try {
    routine(call, with_width(arguments, call.is_wide())...);
  } catch (const std::exception&) {
    call.give_up(TEGULA_OUT_OF_MEMORY, "out of memory on the host");
  }
  // Fortran expects the lengths of up to three letters, which callers from C may have left out.
  using Own = void(Arguments * ..., Integer*, std::size_t, std::size_t, std::size_t);
  if (auto* const own = reinterpret_cast<Own*>(call.end())) own(arguments..., info, 1, 1, 1);
}

}  // namespace tegula::lapack

#define EXPORT_SPELLING(prefix, suffix, width, name, parameters, ...)              \
  extern "C" [[gnu::visibility("default")]] void prefix##name##suffix parameters { \
    static constinit Symbol symbol(#name, {#prefix, #suffix, Width::width});       \
    serve(symbol, __builtin_return_address(0), name##routine, __VA_ARGS__);        \
  }

/// Exports a routine whose last parameter is `info`. It calls function(call, the others...), with each
/// pointer to integers as an In or an Out.
#define EXPORT_LAPACK(name, parameters, function, ...)                                                \
  constexpr auto name##routine = [](Call& call, auto... arguments) { function(call, arguments...); }; \
  FOR_EACH_SPELLING(EXPORT_SPELLING, name, parameters, info, __VA_ARGS__)
