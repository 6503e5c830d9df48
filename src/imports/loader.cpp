// Finds the libraries and their functions. StarPU's C calls this too, so nothing here throws or allocates.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include "src/imports/library.hpp"
#include "src/runtime/base/fork_gate.hpp"

namespace tegula::imports {

/// As trampolines.S lays it out.
struct Slot {
  std::atomic<void*> function;
  Library* library;
  const char* name;
};

namespace {

constinit runtime::ForkGate gate;

[[gnu::constructor]] void install_handlers() {
  pthread_atfork([] { gate.before_fork(); }, [] { gate.in_parent(); }, [] { gate.in_child(); });
}

/// From NVIDIA's wheel, in any site-packages from which the process has loaded something. PyTorch, CuPy and
/// JAX load that very file, so it is shared even if they come later. This needs no help from Python, which
/// knows nothing of the drop-in.
void* open_from_wheel(const Library& library) {
  struct Search {
    const Library& library;
    std::array<char, PATH_MAX> path{};
  } search{library};
  const auto visit = [](dl_phdr_info* object, std::size_t, void* data) {
    auto& [sought, path] = *static_cast<Search*>(data);
    for (const char* const folder : {"/site-packages/", "/dist-packages/"}) {
      const char* const found = std::strstr(object->dlpi_name, folder);
      // A relative name would follow the program into other folders.
      if (found == nullptr || object->dlpi_name[0] != '/') continue;
      static_cast<void>(std::snprintf(path.data(), path.size(), "%.*s%s%s/%s",
                                      static_cast<int>(found - object->dlpi_name), object->dlpi_name, folder,
                                      sought.wheel_folder, sought.file));
      if (access(path.data(), R_OK) == 0) return 1;
    }
    return 0;
  };
  if (library.wheel_folder == nullptr || dl_iterate_phdr(visit, &search) == 0) return nullptr;
  return dlopen(search.path.data(), RTLD_LAZY);
}

bool open(Library& library) {
  void* handle = dlopen(library.file, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) {
    if (library.driver != nullptr && dlopen(library.driver, RTLD_LAZY) == nullptr) return false;
    handle = open_from_wheel(library);
  }
  if (handle == nullptr) handle = dlopen(library.file, RTLD_LAZY);
  const bool is_ready = handle != nullptr && (library.prepare == nullptr || library.prepare(handle));
  if (is_ready) library.handle = handle;
  library.is_missing = !is_ready;
  return is_ready;
}

/// Such as the CUDA 12 of another package, whose functions have the same names but other structures.
bool is_in_a_release_of(const Library& library, void* function) {
  Dl_info place{};
  if (dladdr(function, &place) == 0) return false;
  const char* const slash = std::strrchr(place.dli_fname, '/');
  const char* const file = slash != nullptr ? slash + 1 : place.dli_fname;
  const std::size_t stem = std::strcspn(library.file, ".");
  return std::strcspn(file, ".-") == stem && std::strncmp(file, library.file, stem) == 0;
}

/// The program or a preloaded library may stand in for a function, as for one that is linked.
void* find(const Library& library, const char* name) {
  void* const global = dlsym(RTLD_DEFAULT, name);
  if (global == nullptr || is_in_a_release_of(library, global)) return dlsym(library.handle, name);
  dlopen(library.file, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);  // for the stand-in's RTLD_NEXT
  return global;
}

const char* explain_failure() { return "its library cannot be loaded"; }

/// A caller that gets a failure goes on to ask for its text, as with cudaGetErrorString.
void* substitute(const Slot& slot) {
  const bool gives_text =
      std::strstr(slot.name, "GetError") != nullptr || std::strstr(slot.name, "GetStatus") != nullptr;
  return gives_text ? reinterpret_cast<void*>(explain_failure)
                    : reinterpret_cast<void*>(slot.library->failure);
}

}  // namespace

bool load(Library& library) noexcept {
  if (library.handle != nullptr || *library.file == '\0') return true;
  gate.lock();
  const bool is_loaded = open(library);
  gate.unlock();
  return is_loaded;
}

/// Where a trampoline's first call goes on to. Later calls go there at once, unless it has failed.
extern "C" void* tegula_resolve_import(Slot* slot) noexcept {
  const int callers_errno = errno;
  void* function = nullptr;
  if (load(*slot->library)) {
    gate.lock();
    function = find(*slot->library, slot->name);
    gate.unlock();
  }
  dlerror();  // clears our failed searches, which the program's next dlerror would report
  errno = callers_errno;
  if (function == nullptr) return substitute(*slot);
  slot->function = function;
  return function;
}

}  // namespace tegula::imports
