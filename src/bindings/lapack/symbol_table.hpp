// What a loaded ELF object defines and needs, read from its dynamic section without the dynamic loader.
#pragma once

#include <link.h>

#include <cstdint>

namespace tegula::lapack {

/// It is valid only while the object stays mapped, as it does within visit_objects().
class SymbolTable {
 public:
  SymbolTable() = default;
  explicit SymbolTable(const dl_phdr_info& object);

  bool operator==(const SymbolTable&) const = default;

  /// The default version of a function that this very object defines, or null.
  void* function(const char* name) const;

  /// The name of one of the libraries that it needs, from 0 on, or null after the last.
  const char* needed(int number) const;

  /// Null if it has none.
  const char* soname() const;

 private:
  using Entry = ElfW(Dyn);

  const Entry* entry(std::int64_t tag, int number = 0) const;
  template <class T>
  const T* table(std::int64_t tag) const;
  const char* text(const Entry* offset) const;
  bool defines(std::uint32_t index, const char* name) const;
  std::uint32_t index_by_gnu_hash(const std::uint32_t* header, const char* name) const;
  std::uint32_t index_by_sysv_hash(const std::uint32_t* header, const char* name) const;

  std::uintptr_t base_ = 0;
  const Entry* entries_ = nullptr;
};

}  // namespace tegula::lapack
