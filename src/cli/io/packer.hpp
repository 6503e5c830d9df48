#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <string>

#include "src/cli/io/output_file.hpp"
#include "src/cli/support/error.hpp"

namespace tegula::cli {

/// Compresses what is written, or makes it the one member of a zip archive, or both, through libarchive.
class Packer : public ByteSink {
 public:
  /// `filter` is libarchive's name for the compression, or null for none. The file must outlive this.
  Packer(OutputFile& file, const char* filter, const std::optional<std::string>& zip_member)
      : file_(file), archive_(archive_write_new(), archive_write_free) {
    archive* const writer = archive_.get();
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    if (writer == nullptr || !entry) throw std::bad_alloc();
    if (filter != nullptr) check(archive_write_add_filter_by_name(writer, filter) >= ARCHIVE_WARN);
    // Without the time in it, the same result gives the same file.
    if (archive_filter_code(writer, 0) == ARCHIVE_FILTER_GZIP)
      archive_write_set_options(writer, "gzip:!timestamp");
    check(archive_write_set_format(writer, zip_member ? ARCHIVE_FORMAT_ZIP : ARCHIVE_FORMAT_RAW) ==
          ARCHIVE_OK);
    // As numpy.savez does: the digits of a computed result hardly compress.
    if (zip_member) check(archive_write_zip_set_compression_store(writer) == ARCHIVE_OK);
    archive_write_set_bytes_in_last_block(writer, 1);  // no padding

    const auto write = [](archive*, void* context, const void* data, std::size_t size) -> la_ssize_t {
      auto& self = *static_cast<Packer*>(context);
      try {
        if (!self.abandoned_) self.file_.write({static_cast<const char*>(data), size});
      } catch (...) {
        // No exception may pass through libarchive, so check() throws it.
        self.file_failure_ = std::current_exception();
        self.abandoned_ = true;
      }
      return static_cast<la_ssize_t>(size);
    };
    check(archive_write_open(writer, this, nullptr, write, nullptr) == ARCHIVE_OK);
    archive_entry_set_pathname(entry.get(), zip_member.value_or("data").c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    check(archive_write_header(writer, entry.get()) == ARCHIVE_OK);
  }

  /// libarchive closes what it frees, which would give an unfinished result a valid end.
  ~Packer() override { abandoned_ = true; }

  void write(std::string_view bytes) override {
    constexpr std::size_t longest = std::size_t{1} << 20;  // libarchive counts some sizes in an int
    while (!bytes.empty()) {
      const std::string_view part = bytes.substr(0, longest);
      check(archive_write_data(archive_.get(), part.data(), part.size()) == std::ssize(part));
      bytes.remove_prefix(part.size());
    }
  }

  void finish() { check(archive_write_close(archive_.get()) == ARCHIVE_OK); }

 private:
  void check(bool succeeded) const {
    if (file_failure_) std::rethrow_exception(file_failure_);
    if (succeeded) return;
    const char* const cause = archive_error_string(archive_.get());
    throw BadInput("cannot write {}: {}", file_.name(), cause != nullptr ? cause : "the compression failed");
  }

  OutputFile& file_;
  std::exception_ptr file_failure_;
  bool abandoned_ = false;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace tegula::cli
