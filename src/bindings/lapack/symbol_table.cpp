#include "src/bindings/lapack/symbol_table.hpp"

#include <sys/auxv.h>

#include <cstring>
#include <span>
#include <string_view>

namespace tegula::lapack {
namespace {

template <class T>
T* at(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): ELF has addresses as numbers
}

}  // namespace

SymbolTable::SymbolTable(const dl_phdr_info& object) : base_(object.dlpi_addr) {
  for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type == PT_DYNAMIC) entries_ = at<const Entry>(base_ + segment.p_vaddr);
  }
}

const SymbolTable::Entry* SymbolTable::entry(std::int64_t tag, int number) const {
  for (const Entry* found = entries_; found != nullptr && found->d_tag != DT_NULL; ++found) {
    if (found->d_tag == tag && number-- == 0) return found;
  }
  return nullptr;
}

/// The loader has added the base to these addresses, unless the section is read-only.
template <class T>
const T* SymbolTable::table(std::int64_t tag) const {
  const Entry* const found = entry(tag);
  if (found == nullptr) return nullptr;
  return at<const T>(found->d_un.d_ptr + (found->d_un.d_ptr < base_ ? base_ : 0));
}

const char* SymbolTable::text(const Entry* offset) const {
  return offset != nullptr ? table<char>(DT_STRTAB) + offset->d_un.d_val : nullptr;
}

const char* SymbolTable::needed(int number) const { return text(entry(DT_NEEDED, number)); }

const char* SymbolTable::soname() const { return text(entry(DT_SONAME)); }

bool SymbolTable::defines(std::uint32_t index, const char* name) const {
  constexpr unsigned older_version = 0x8000;
  const auto& symbol = table<ElfW(Sym)>(DT_SYMTAB)[index];
  const auto* const versions = table<ElfW(Versym)>(DT_VERSYM);
  return symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL &&
         (versions == nullptr || (versions[index] & older_version) == 0) &&
         std::strcmp(table<char>(DT_STRTAB) + symbol.st_name, name) == 0;
}

/// The table has four numbers, a Bloom filter, the buckets, and each symbol's hash, which is odd for the last
/// of a bucket.
std::uint32_t SymbolTable::index_by_gnu_hash(const std::uint32_t* header, const char* name) const {
  std::uint32_t hash = 5381;
  for (const unsigned char letter : std::string_view(name)) hash = 33 * hash + letter;
  const std::uint32_t bucket_count = header[0];
  const std::uint32_t first_symbol = header[1];
  const std::uint32_t* const buckets = header + 4 + header[2] * (sizeof(ElfW(Addr)) / sizeof(*header));
  if (bucket_count == 0) return STN_UNDEF;
  for (std::uint32_t index = buckets[hash % bucket_count]; index != STN_UNDEF; ++index) {
    if (defines(index, name)) return index;
    if (buckets[bucket_count + index - first_symbol] % 2 != 0) break;
  }
  return STN_UNDEF;
}

/// The table has two numbers, the buckets, and each symbol's successor in its bucket.
std::uint32_t SymbolTable::index_by_sysv_hash(const std::uint32_t* header, const char* name) const {
  std::uint32_t hash = 0;
  for (const unsigned char letter : std::string_view(name)) {
    hash = (hash << 4) + letter;
    hash = (hash ^ ((hash >> 24) & 0xf0)) & 0x0fffffff;
  }
  const std::uint32_t bucket_count = header[0];
  const std::uint32_t* const buckets = header + 2;
  std::uint32_t index = bucket_count != 0 ? buckets[hash % bucket_count] : STN_UNDEF;
  while (index != STN_UNDEF && !defines(index, name)) index = buckets[bucket_count + index];
  return index;
}

void* SymbolTable::function(const char* name) const {
  std::uint32_t index = STN_UNDEF;
  if (const auto* const gnu = table<std::uint32_t>(DT_GNU_HASH)) {
    index = index_by_gnu_hash(gnu, name);
  } else if (const auto* const sysv = table<std::uint32_t>(DT_HASH)) {
    index = index_by_sysv_hash(sysv, name);
  }
  if (index == STN_UNDEF) return nullptr;
  const auto& symbol = table<ElfW(Sym)>(DT_SYMTAB)[index];
  void* const address = at<void>(base_ + symbol.st_value);
  if (ELF64_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC) return address;
  return reinterpret_cast<void* (*)(std::uint64_t)>(address)(getauxval(AT_HWCAP));  // it chooses the function
}

}  // namespace tegula::lapack
