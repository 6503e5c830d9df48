// The file that tune saves to.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "src/cli/io/output_file.hpp"
#include "src/cli/support/error.hpp"
#include "src/cli/support/signals.hpp"
#include "tegula/errors.hpp"
#include "tegula/tuning.hpp"

namespace tegula::cli {

namespace fs = std::filesystem;

class Destination {
 public:
  /// That of the options in force. Makes its folder, and throws BadInput if it could not be written.
  Destination() {
    if (file_.empty()) {
      throw BadInput(
          "there is nowhere to save the profile, as {}; name a file with --profile",
          options().profile ? "it is set to 'none'" : "neither XDG_CONFIG_HOME nor HOME is an absolute path");
    }
    std::error_code error;
    if (const fs::file_status status = fs::status(file_, error);
        fs::exists(status) && !fs::is_regular_file(status)) {
      throw BadInput("cannot write {}: it is {}", file_,
                     fs::is_directory(status) ? "a folder" : "not a regular file");
    }
    fs::create_directories(fs::absolute(file_).parent_path(), error);
    if (error) throw BadInput("cannot write {}: {}", file_, error.message());
    require_writable(file_);
  }

  const std::string& file() const { return file_; }

  /// What the file holds now. If it cannot be used, that is nothing, and a warning says where it will go.
  Profile read() {
    if (!fs::exists(file_)) return {};
    try {
      return read_profile(file_);
    } catch (const Error& error) {
      backup_ = file_ + ".old";
      for (int i = 2; fs::exists(fs::symlink_status(*backup_)); ++i)
        backup_ = fmt::format("{}.old{}", file_, i);
      require_writable(*backup_);
      fmt::print(stderr, "tegula: warning: {}; it will be kept as {}\n", error.what(), *backup_);
      return {};
    }
  }

  /// Moves a file that read() could not use out of the way first.
  void save(const Profile& profile) const {
    const SignalsHeld held;
    if (backup_ && fs::exists(file_)) fs::rename(file_, *backup_);
    write_profile(file_, profile);
  }

 private:
  static void require_writable(const std::string& file) { const OutputFile test(file); }

  std::string file_ = profile_file();
  std::optional<std::string> backup_;
};

}  // namespace tegula::cli
