#include "src/cli/io/gzip_check.hpp"

#include <algorithm>
#include <array>

namespace tegula::cli {
namespace {

constexpr std::size_t trailer_bytes = 8;

/// Row k holds the CRC-32 of each byte followed by k zeros.
constexpr auto crc_table = [] {
  std::array<std::array<std::uint32_t, 256>, 4> table{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& row : table) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xedb88320U);
      row[byte] = crc;
    }
  }
  return table;
}();

std::uint32_t little_endian(const char* bytes) {
  std::uint32_t value = 0;
  for (int i = 3; i >= 0; --i) value = (value << 8) | static_cast<unsigned char>(bytes[i]);
  return value;
}

std::uint32_t extend_crc(std::uint32_t crc, std::string_view bytes) {
  crc = ~crc;
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    crc ^= little_endian(bytes.data());
    crc = crc_table[3][crc & 255] ^ crc_table[2][(crc >> 8) & 255] ^ crc_table[1][(crc >> 16) & 255] ^
          crc_table[0][crc >> 24];
  }
  for (const unsigned char byte : bytes) crc = crc_table[0][(crc ^ byte) & 255] ^ (crc >> 8);
  return ~crc;
}

}  // namespace

void GzipCheck::note_trailer_before(std::size_t at) {
  if (at < trailer_bytes || at > recent_.size()) return;
  trailers_.emplace(little_endian(&recent_[at - 4]), little_endian(&recent_[at - trailer_bytes]));
}

void GzipCheck::add_packed(std::string_view bytes) {
  constexpr std::size_t overlap = 4096;  // more than libarchive looks past the last trailer
  const std::size_t dropped = recent_.size() - std::min(recent_.size(), overlap);
  recent_.erase(0, dropped);
  recent_offset_ += dropped;
  recent_ += bytes;
  for (auto at = recent_.find(magic); at != std::string::npos; at = recent_.find(magic, at + 1)) {
    note_trailer_before(at);
  }
}

void GzipCheck::add_unpacked(std::string_view bytes) {
  while (true) {
    if (trailers_.contains({length_, crc_})) length_ = crc_ = 0;
    if (bytes.empty()) return;
    const auto next = trailers_.upper_bound({length_, ~std::uint32_t{0}});
    const std::uint64_t stop = next == trailers_.end() ? std::uint64_t{1} << 32 : next->first;
    const std::string_view part = bytes.substr(0, stop - length_);
    crc_ = extend_crc(crc_, part);
    length_ += static_cast<std::uint32_t>(part.size());
    bytes.remove_prefix(part.size());
  }
}

bool GzipCheck::passes(std::uint64_t end) {
  note_trailer_before(end - recent_offset_);
  add_unpacked({});
  return length_ == 0 && crc_ == 0;
}

}  // namespace tegula::cli
