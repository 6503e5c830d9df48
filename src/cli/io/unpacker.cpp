#include "src/cli/io/unpacker.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <new>
#include <utility>

#include "src/cli/io/text_fields.hpp"
#include "src/cli/support/error.hpp"

namespace tegula::cli {
namespace {

/// libarchive converts names to the thread's character set, and in the "C" locale drops all but ASCII ones.
class Utf8Names {
 public:
  Utf8Names() {
    static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = uselocale(utf8);
  }
  Utf8Names(const Utf8Names&) = delete;
  Utf8Names& operator=(const Utf8Names&) = delete;
  ~Utf8Names() { uselocale(before_); }

 private:
  locale_t before_;
};

}  // namespace

Unpacker::Unpacker(ByteStream& source, Wrapping wrapping, std::string name)
    : source_(source), name_(std::move(name)), archive_(archive_read_new(), archive_read_free) {
  archive* const reader = archive_.get();
  if (reader == nullptr) throw std::bad_alloc();
  if (wrapping == Wrapping::compression) {
    for (const int filter :
         {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD}) {
      archive_read_support_filter_by_code(reader, filter);
    }
    gzip_.emplace();
  } else {
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip_streamable(reader);
  }
  archive_read_support_format_raw(reader);
  archive_read_support_format_empty(reader);

  const auto read = [](archive*, void* context, const void** data) -> la_ssize_t {
    auto& self = *static_cast<Unpacker*>(context);
    try {
      const std::string_view bytes = self.pull();
      *data = bytes.data();
      return std::ssize(bytes);
    } catch (...) {
      self.source_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  if (archive_read_open(reader, this, nullptr, read, nullptr) != ARCHIVE_OK) fail();
  // The check needs the bytes on both sides of the gzip filter, so that must be the only one.
  if (archive_filter_code(reader, 0) != ARCHIVE_FILTER_GZIP || archive_filter_count(reader) != 2)
    gzip_.reset();
  next_member();
}

std::string_view Unpacker::pull() {
  const std::string_view bytes = source_.next();
  if (gzip_) gzip_->add_packed(bytes);
  return bytes;
}

void Unpacker::fail() const {
  if (source_failure_) std::rethrow_exception(source_failure_);
  if (archive_read_has_encrypted_entries(archive_.get()) > 0) {
    throw BadInput("{}: the archive needs a password; unpack it first", name_);
  }
  const char* const cause = archive_error_string(archive_.get());
  throw BadInput("{}: cannot unpack the file ({}); is it truncated or damaged?", name_,
                 printable(trim(cause != nullptr ? cause : "it ends too soon")));
}

bool Unpacker::is_archive() const {
  const int format = archive_format(archive_.get());
  return format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY;
}

void Unpacker::next_member() {
  const Utf8Names names;
  member_.reset();
  offset_ = 0;
  while (!member_) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (source_failure_) fail();
    ended_ = status == ARCHIVE_EOF;
    if (ended_) return;
    // A warning is about a name or an attribute, and leaves the data sound.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    const char* const path = archive_entry_pathname(entry);
    member_ = path != nullptr ? path : "unnamed";
  }
}

std::string_view Unpacker::next() {
  while (!ended_) {
    const void* data = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(archive_.get(), &data, &size, &offset);
    ended_ = status == ARCHIVE_EOF;
    if (source_failure_ || (!ended_ && status != ARCHIVE_OK)) fail();
    if (size == 0) continue;
    if (offset != offset_) throw BadInput("{}: tar has stored the file with holes; unpack it first", name_);
    offset_ += static_cast<std::int64_t>(size);
    const std::string_view bytes(static_cast<const char*>(data), size);
    if (gzip_) gzip_->add_unpacked(bytes);
    return bytes;
  }
  if (gzip_ && !gzip_->passes(archive_filter_bytes(archive_.get(), -1))) {
    throw BadInput("{}: cannot unpack the file (its gzip checksum is wrong); is it truncated or damaged?",
                   name_);
  }
  return {};
}

}  // namespace tegula::cli
