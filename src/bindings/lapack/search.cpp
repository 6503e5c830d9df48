#include "src/bindings/lapack/search.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string_view>

#include "src/bindings/lapack/symbol_table.hpp"

namespace tegula::lapack {
namespace {

bool has_name(const dl_phdr_info& object, std::string_view name) {
  const std::string_view file = object.dlpi_name;
  const char* const soname = SymbolTable(object).soname();
  return name == file || name == file.substr(file.rfind('/') + 1) || (soname != nullptr && name == soname);
}

/// The loader opens a file only once, whatever its names. In conda, libblas and liblapack are links to one.
bool has_link_beside_it(const dl_phdr_info& object, std::string_view name) {
  const std::string_view file = object.dlpi_name;
  std::array<char, PATH_MAX> link{};
  static_cast<void>(std::snprintf(link.data(), link.size(), "%.*s%.*s", static_cast<int>(file.rfind('/') + 1),
                                  file.data(), static_cast<int>(name.size()), name.data()));
  struct stat named {};
  struct stat loaded {};
  return stat(link.data(), &named) == 0 && stat(object.dlpi_name, &loaded) == 0 &&
         named.st_dev == loaded.st_dev && named.st_ino == loaded.st_ino;
}

struct Dependency {
  SymbolTable table;
  int number;  ///< in the order of loading
};

std::optional<Dependency> dependency(const char* name) {
  std::optional<Dependency> found;
  for (const auto matches : {has_name, has_link_beside_it}) {
    int number = 0;
    visit_objects([&](const dl_phdr_info& object) {
      if (matches(object, name)) found = {SymbolTable(object), number};
      ++number;
      return found.has_value();
    });
    if (found) break;
  }
  return found;
}

/// Breadth first, as dlsym goes.
void* in_tree_of(const SymbolTable& root, const char* name) {
  std::array<SymbolTable, 512> queue{root};
  auto* end = queue.begin() + 1;
  for (const auto* table = queue.begin(); table != end; ++table) {
    if (void* const found = table->function(name)) return found;
    for (int i = 0; table->needed(i) != nullptr && end != queue.end(); ++i) {
      const std::optional<Dependency> next = dependency(table->needed(i));
      if (next && std::find(queue.begin(), end, next->table) == end) *end++ = next->table;
    }
  }
  return nullptr;
}

/// Searches what was loaded with the program, which is the known part of the global scope. The list of
/// objects begins with it, and it ends with the last one that an earlier one needs.
void* in_initial_objects(const char* name, const void* after) {
  void* found = nullptr;
  int number = 0;
  int last = 0;
  visit_objects([&](const dl_phdr_info& object) {
    const SymbolTable table(object);
    if (after == nullptr) found = table.function(name);
    if (addresses_of(object).has(after)) after = nullptr;
    for (int i = 0; table.needed(i) != nullptr; ++i) {
      if (const std::optional<Dependency> next = dependency(table.needed(i)))
        last = std::max(last, next->number);
    }
    return found != nullptr || number++ == last;
  });
  return found;
}

}  // namespace

void* Search::in_global_scope(const char* name) const {
  return access == Access::none ? in_initial_objects(name, nullptr) : dlsym(RTLD_DEFAULT, name);
}

void* Search::after_the_drop_in(const char* name) const {
  if (access == Access::none) return in_initial_objects(name, reinterpret_cast<void*>(&in_initial_objects));
  // dlsym starts after the object to which it returns, so this call must not become a jump.
  void* const volatile found = dlsym(RTLD_NEXT, name);
  return found;
}

void* Search::in(const Object& library, const char* name) const {
  void* found = nullptr;
  if (library.file[0] == '\0') return found;
  if (access != Access::full) {
    visit_objects([&](const dl_phdr_info& object) {
      if (addresses_of(object).begin != library.addresses.begin) return false;
      found = in_tree_of(SymbolTable(object), name);
      return true;
    });
  } else if (void* const handle = dlopen(library.file.data(), RTLD_LAZY | RTLD_NOLOAD)) {
    found = dlsym(handle, name);
    dlclose(handle);
  }
  return found;
}

void Search::keep_loaded(const Object& library) const {
  if (access == Access::full && library.file[0] != '\0') dlopen(library.file.data(), RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace tegula::lapack
