#include "src/bindings/lapack/own_lapack.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <new>
#include <optional>

#include "src/bindings/lapack/errand.hpp"
#include "src/bindings/lapack/loading.hpp"
#include "src/bindings/lapack/probes.hpp"
#include "src/bindings/lapack/search.hpp"

/// From glibc 2.32 on, it tells that the process has never had a second thread.
extern "C" [[gnu::weak]] char has_one_thread __asm__("__libc_single_threaded");

namespace tegula::lapack {
namespace {

const Addresses our_code = our_addresses();  ///< empty until our constructors have run

OwnRoutine examine(Search search, void* routine, const Symbol& symbol) {
  const Spelling& spelling = symbol.spelling();
  OwnRoutine own{routine, spelling.width == Width::wide};
  if (routine == nullptr) return own;
  const Object library = object_at(routine);
  if (spelling.width == Width::of_the_library) {
    const Interface interface = symbol.interface();
    void* probe = search.in(library, landmark(interface));
    if (probe == nullptr && interface == Interface::lapack)  // it only wraps another LAPACK
      probe = search.in_global_scope(landmark(interface));
    own.is_wide = has_wide_integers(interface, probe);
  }
  for (const char* const name : thread_counters) {
    if (own.count_threads == nullptr)
      own.count_threads = reinterpret_cast<int (*)()>(search.in(library, spelling.of(name).data()));
  }
  return own;
}

bool is_blas_or_lapack(Search search, const Object& object, const Spelling& spelling) {
  return std::ranges::any_of(std::array{Interface::lapack, Interface::blas}, [&](Interface interface) {
    return object.addresses.has(search.in(object, spelling.of(landmark(interface)).data()));
  });
}

/// The routine of this name in the LAPACK that a library is linked to, or null.
void* linked_routine(Search search, const Object& library, const Symbol& symbol) {
  const auto name = symbol.spelling().of(symbol.name());
  void* const first = search.in(library, name.data());
  if (!our_addresses().has(first)) return first;
  // The library links the drop-in before its LAPACK. A routine that the drop-in lacks leads there.
  void* const beside = search.in(library, symbol.spelling().of(landmark(symbol.interface())).data());
  return beside != nullptr ? search.in(object_at(beside), name.data()) : nullptr;
}

/// The routine of this name in any loaded library's LAPACK, for a caller that links none. Such a caller
/// leaves that to another library, or came through a wrapper's tail call, as in SciPy's for Cython and Numba.
void* any_routine(Search search, const Symbol& symbol) {
  void* last_resort = nullptr;
  for (int number = 0;; ++number) {
    const Object library = object_number(number);
    if (!library.exists()) return last_resort;
    if (std::strstr(library.file.data(), "/libtegula") != nullptr) continue;
    void* const found = linked_routine(search, library, symbol);
    if (found == nullptr) continue;
    // Our own BLAS may come with a LAPACK, which is not the program's unless something else links it.
    if (!symbol.spelling().is_plain() || !library.addresses.has(search.in(library, "dgemm_"))) return found;
    // Or unless it was opened with RTLD_GLOBAL, which only the loader could tell.
    if (search.access == Access::none && last_resort == nullptr) last_resort = found;
  }
}

/// The caller holds a Loading.
Binding bind(Search search, const Symbol& symbol, const void* caller, std::uint64_t epoch) {
  const Spelling& spelling = symbol.spelling();
  const Object object = object_at(caller);
  Binding binding{object.exists() ? object.addresses : Addresses{reinterpret_cast<std::uintptr_t>(caller), 1},
                  examine(search, search.after_the_drop_in(spelling.of(symbol.name()).data()), symbol)};
  // Without the loader, nothing keeps the libraries in place.
  bool is_guess = search.access == Access::none;
  // The global scope comes first. But a module with integers of another width can only work with its own
  // LAPACK, to which it was bound before the other became global.
  const OwnRoutine linked = examine(search, linked_routine(search, object, symbol), symbol);
  if (linked.address != nullptr &&
      (binding.routine.address == nullptr || binding.routine.is_wide != linked.is_wide)) {
    binding.routine = linked;
    search.keep_loaded(object);  // or a module with another LAPACK might get its addresses
  } else if (binding.routine.address == nullptr) {
    binding.routine = examine(search, any_routine(search, symbol), symbol);
    // Under the other names, any library is like the next.
    if (binding.routine.address == nullptr || spelling.is_plain()) is_guess = true;
  }
  binding.routine.is_called_within = is_blas_or_lapack(search, object, spelling);
  search.keep_loaded(object_at(binding.routine.address));
  if (is_guess) binding.epoch = epoch;
  return binding;
}

Binding bind_with_the_loader(const Symbol& symbol, const void* caller, std::uint64_t epoch) {
  const Loading loading;
  const Binding binding =
      bind({loading.is_safe() ? Access::full : Access::no_opening}, symbol, caller, epoch);
  dlerror();  // clears our failed searches, which the program's next dlerror would report
  return binding;
}

std::optional<Binding> bind_by_errand(const Symbol& symbol, const void* caller, std::uint64_t epoch) {
  constexpr std::chrono::milliseconds patience(100);
  try {
    const auto binding = std::make_shared<Binding>();
    const auto job = [=, &symbol] { *binding = bind_with_the_loader(symbol, caller, epoch); };
    if (run_errand(job, patience) == Errand::done) return *binding;
  } catch (const std::bad_alloc&) {  // the tables need no memory
  }
  return {};
}

Binding bind_without_hanging(const Symbol& symbol, const void* caller) {
  const std::uint64_t epoch = loader_epoch();
  // A lone thread cannot wait for another. And after a second thread, malloc and stdio are slower for good.
  if (&has_one_thread != nullptr && has_one_thread != 0) return bind_with_the_loader(symbol, caller, epoch);
  if (const std::optional<Binding> binding = bind_by_errand(symbol, caller, epoch)) return *binding;
  const Loading loading;
  return bind({Access::none}, symbol, caller, epoch);
}

}  // namespace

OwnRoutine Symbol::find_own(const void* caller) {
  if (our_code.has(caller)) caller = last_passed_to;
  if (const Binding* const known = binding_of(caller)) {
    const std::uint64_t epoch = known->epoch != 0 ? loader_epoch() : 0;
    if (epoch == 0 || epoch == known->epoch) return known->routine;
  }
  const Binding binding = bind_without_hanging(*this, caller);
  if (auto* const kept = new (std::nothrow) Binding(binding)) {
    while (!bindings_.compare_exchange_weak(kept->next, kept)) {
    }
  }
  return binding.routine;
}

}  // namespace tegula::lapack
