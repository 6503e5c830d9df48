#include "src/bindings/lapack/objects.hpp"

#include <cstdio>
#include <span>

namespace tegula::lapack {
namespace {

/// The first object for which is_sought(its addresses) holds.
Object find_object(auto is_sought) {
  Object found;
  visit_objects([&](const dl_phdr_info& object) {
    if (!is_sought(addresses_of(object))) return false;
    found.addresses = addresses_of(object);
    static_cast<void>(std::snprintf(found.file.data(), found.file.size(), "%s", object.dlpi_name));
    return true;
  });
  return found;
}

}  // namespace

Addresses addresses_of(const dl_phdr_info& object) {
  Addresses addresses;
  for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    const std::uintptr_t begin = object.dlpi_addr + segment.p_vaddr;
    if (addresses.size == 0) addresses.begin = begin;  // they come in ascending order
    addresses.size = begin + segment.p_memsz - addresses.begin;
  }
  return addresses;
}

Object object_at(const void* address) {
  return find_object([&](Addresses addresses) { return addresses.has(address); });
}

Object object_number(int number) {
  return find_object([&](Addresses) { return number-- == 0; });
}

Addresses our_addresses() { return object_at(reinterpret_cast<void*>(&our_addresses)).addresses; }

std::uint64_t changes_of_objects() {
  std::uint64_t changes = 0;
  visit_objects([&](const dl_phdr_info& object) {
    changes = object.dlpi_adds + object.dlpi_subs;
    return true;
  });
  return changes;
}

}  // namespace tegula::lapack
