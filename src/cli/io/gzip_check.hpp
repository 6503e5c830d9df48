#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace tegula::cli {

/// Compares what was unpacked from a gzip file with the file's checksums. libarchive does so for every other
/// format, but passes a damaged gzip file as sound.
///
/// A gzip file has one or more parts, each with a trailer of its CRC-32 and its length. libarchive does not
/// tell where a part ends, so the eight bytes before anything that looks like a part's start count as a
/// trailer. The file is sound if such trailers account for all that was unpacked.
class GzipCheck {
 public:
  static constexpr std::string_view magic = "\x1f\x8b\x08";

  void add_packed(std::string_view bytes);
  void add_unpacked(std::string_view bytes);
  /// `end` is the offset in the file at which its last part ended.
  bool passes(std::uint64_t end);

 private:
  void note_trailer_before(std::size_t at);

  std::string recent_;  ///< the last of the packed bytes
  std::uint64_t recent_offset_ = 0;
  std::set<std::pair<std::uint32_t, std::uint32_t>> trailers_;  ///< the length, then the CRC
  std::uint32_t length_ = 0;  ///< of the current part; it wraps, as gzip's does
  std::uint32_t crc_ = 0;
};

}  // namespace tegula::cli
