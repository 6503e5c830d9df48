// The program and its shared libraries, as dl_iterate_phdr lists them. That function works while dlopen runs
// a constructor in another thread. Its own lock would stay taken in a child of fork, so callers hold a
// Loading. Nothing here allocates, as memory may have run out.
#pragma once

#include <link.h>

#include <array>
#include <climits>
#include <cstdint>

namespace tegula::lapack {

struct Addresses {
  std::uintptr_t begin = 0;
  std::uintptr_t size = 0;

  bool has(const void* address) const { return reinterpret_cast<std::uintptr_t>(address) - begin < size; }
};

struct Object {
  Addresses addresses;
  std::array<char, PATH_MAX> file{};  ///< empty for the program

  bool exists() const { return addresses.size != 0; }
};

/// Calls visit(object) in the order of loading, until it returns true. Meanwhile no object is unmapped.
template <class Visitor>
void visit_objects(Visitor visit) {
  const auto call = [](dl_phdr_info* object, std::size_t, void* data) {
    return (*static_cast<Visitor*>(data))(*object) ? 1 : 0;
  };
  dl_iterate_phdr(call, &visit);
}

Addresses addresses_of(const dl_phdr_info& object);
Object object_at(const void* address);
Object object_number(int number);

/// Those of the drop-in itself.
Addresses our_addresses();

/// How often an object has been loaded or unloaded.
std::uint64_t changes_of_objects();

}  // namespace tegula::lapack
