#include "src/bindings/lapack/own_lapack.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <new>
#include <span>

#include "src/bindings/lapack/loading.hpp"
#include "src/bindings/lapack/probes.hpp"

namespace tegula::lapack {
namespace {

struct Addresses {
  std::uintptr_t begin = UINTPTR_MAX;
  std::uintptr_t end = 0;

  bool has(const void* address) const {
    const auto number = reinterpret_cast<std::uintptr_t>(address);
    return number >= begin && number < end;
  }
};

/// The program, or a shared library. Nothing here allocates, as memory may have run out.
struct Object {
  Addresses addresses;
  std::array<char, PATH_MAX> file{};  ///< empty for the program

  bool exists() const { return addresses.end != 0; }
};

/// The first loaded object for which is_sought(its addresses) holds.
template <class Predicate>
Object find_object(Predicate is_sought) {
  struct Search {
    Predicate is_sought;
    Object found;
  } search{is_sought, {}};
  const auto visit = [](dl_phdr_info* object, std::size_t, void* data) {
    Addresses addresses;
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD) continue;
      addresses.begin = std::min<std::uintptr_t>(addresses.begin, object->dlpi_addr + segment.p_vaddr);
      addresses.end = object->dlpi_addr + segment.p_vaddr + segment.p_memsz;  // they come in ascending order
    }
    auto& [accepts, found] = *static_cast<Search*>(data);
    if (!accepts(addresses)) return 0;
    found.addresses = addresses;
    static_cast<void>(std::snprintf(found.file.data(), found.file.size(), "%s", object->dlpi_name));
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

Object object_at(const void* address) {
  return find_object([&](Addresses addresses) { return addresses.has(address); });
}

Object object_number(int number) {
  return find_object([&](Addresses) { return number-- == 0; });
}

Addresses drop_in() { return object_at(reinterpret_cast<void*>(&drop_in)).addresses; }

const Addresses our_code = drop_in();  ///< empty until our constructors have run
thread_local const void* last_passed_to = nullptr;

/// How many objects the process has ever loaded.
std::uint64_t loads_so_far() {
  std::uint64_t loads = 0;
  const auto read = [](dl_phdr_info* object, std::size_t, void* data) {
    *static_cast<std::uint64_t*>(data) = object->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read, &loads);
  return loads;
}

/// Fork must wait for the count, since a child would never get the lock that it takes.
bool has_loaded_more_than(std::uint64_t loads) {
  const Loading loading;
  return loading.is_safe() && loads_so_far() != loads;
}

/// Searches a library and those that it needs. The program's are the global scope, which RTLD_NEXT serves.
void* find_in(const Object& object, const char* name) {
  void* const handle = object.file[0] != '\0' ? dlopen(object.file.data(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (handle == nullptr) return nullptr;
  void* const found = dlsym(handle, name);
  dlclose(handle);
  return found;
}

void keep_loaded(const Object& object) {
  if (object.file[0] != '\0') dlopen(object.file.data(), RTLD_LAZY | RTLD_NOLOAD);
}

OwnRoutine examine(void* routine, const Symbol& symbol) {
  const Spelling& spelling = symbol.spelling();
  OwnRoutine own{routine, spelling.width == Width::wide};
  if (routine == nullptr) return own;
  const Object library = object_at(routine);
  if (spelling.width == Width::of_the_library)
    own.is_wide = has_wide_integers(symbol.interface(), find_in(library, landmark(symbol.interface())));
  for (const char* const name : thread_counters) {
    if (own.count_threads == nullptr)
      own.count_threads = reinterpret_cast<int (*)()>(find_in(library, spelling.of(name).data()));
  }
  return own;
}

bool is_blas_or_lapack(const Object& object, const Spelling& spelling) {
  return std::ranges::any_of(std::array{Interface::lapack, Interface::blas}, [&](Interface interface) {
    return object.addresses.has(find_in(object, spelling.of(landmark(interface)).data()));
  });
}

/// The routine of this name in the LAPACK that a library is linked to, or null.
void* linked_routine(const Object& library, const Symbol& symbol) {
  const auto name = symbol.spelling().of(symbol.name());
  void* const first = find_in(library, name.data());
  if (!drop_in().has(first)) return first;
  // The library links the drop-in before its LAPACK. A routine that the drop-in lacks leads there.
  void* const beside = find_in(library, symbol.spelling().of(landmark(symbol.interface())).data());
  return beside != nullptr ? find_in(object_at(beside), name.data()) : nullptr;
}

/// The routine of this name in any loaded library's LAPACK, for a caller that links none. Such a caller
/// leaves that to another library, or came through a wrapper's tail call, as in SciPy's for Cython and Numba.
void* any_routine(const Symbol& symbol) {
  for (int number = 0;; ++number) {
    const Object library = object_number(number);
    if (!library.exists()) return nullptr;
    // Our own BLAS may come with a LAPACK, which is not the program's unless something else links it.
    const bool may_be_ours =
        std::strstr(library.file.data(), "/libtegula") != nullptr ||
        (symbol.spelling().is_plain() && library.addresses.has(find_in(library, "dgemm_")));
    if (void* const found = may_be_ours ? nullptr : linked_routine(library, symbol)) return found;
  }
}

}  // namespace

struct Symbol::Binding {
  Addresses callers;
  OwnRoutine routine;
  std::uint64_t loads;  ///< unless 0, it is a guess that holds until a further object is loaded
  const Binding* next;
};

OwnRoutine Symbol::own(const void* caller) {
  if (our_code.has(caller)) caller = last_passed_to;
  const Binding* known = bindings_;
  while (known != nullptr && !known->callers.has(caller)) known = known->next;
  if (known != nullptr && (known->loads == 0 || !has_loaded_more_than(known->loads))) return known->routine;

  const Loading loading;
  void* const next = dlsym(RTLD_NEXT, spelling_.of(name_).data());
  if (next != nullptr && !loading.is_safe())
    return {next,
            spelling_.is_plain() ? has_wide_integers(interface_, nullptr) : spelling_.width == Width::wide};
  const Object object = object_at(caller);
  const auto address = reinterpret_cast<std::uintptr_t>(caller);
  Binding binding{object.exists() ? object.addresses : Addresses{address, address + 1}, examine(next, *this),
                  0, bindings_};
  // The global scope comes first. But a module with integers of another width can only work with its own
  // LAPACK, to which it was bound before the other became global.
  const OwnRoutine linked = examine(linked_routine(object, *this), *this);
  if (linked.address != nullptr &&
      (binding.routine.address == nullptr || binding.routine.is_wide != linked.is_wide)) {
    binding.routine = linked;
    keep_loaded(object);  // or a module with another LAPACK might get its addresses
  } else if (binding.routine.address == nullptr) {
    binding.loads = loads_so_far();
    binding.routine = examine(any_routine(*this), *this);
    if (binding.routine.address != nullptr && !spelling_.is_plain()) binding.loads = 0;  // any other is alike
  }
  binding.routine.is_called_within = is_blas_or_lapack(object, spelling_);
  keep_loaded(object_at(binding.routine.address));
  dlerror();  // clears our failed searches, which the program's next dlerror would report

  if (auto* const kept = new (std::nothrow) Binding(binding)) {
    while (!bindings_.compare_exchange_weak(kept->next, kept)) {
    }
  }
  return binding.routine;
}

void passing_on_to(const void* routine) { last_passed_to = routine; }

void* find_beside(const void* address, const char* name) { return find_in(object_at(address), name); }

}  // namespace tegula::lapack
