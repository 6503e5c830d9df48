#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "src/cli/io/output_file.hpp"

struct archive;

namespace tegula::cli {

/// Compresses what is written, or makes it the one member of a zip archive, or both, through libarchive.
class Packer : public ByteSink {
 public:
  /// `filter` is libarchive's name for the compression, or null for none. The file must outlive this.
  Packer(OutputFile& file, const char* filter, const std::optional<std::string>& zip_member);
  ~Packer() override;

  void write(std::string_view bytes) override;
  void finish();

 private:
  void check(bool succeeded) const;

  OutputFile& file_;
  std::exception_ptr file_failure_;
  bool abandoned_ = false;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace tegula::cli
