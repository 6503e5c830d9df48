#include "src/cli/tune/destination.hpp"

#include <filesystem>

#include "src/cli/io/output_file.hpp"
#include "src/cli/support/error.hpp"
#include "src/cli/support/signals.hpp"
#include "tegula/errors.hpp"

namespace tegula::cli {
namespace {

namespace fs = std::filesystem;

void require_writable(const std::string& file) { const OutputFile test(file); }

std::string unused_backup_name(const std::string& file) {
  std::string name = file + ".old";
  for (int i = 2; fs::exists(fs::symlink_status(name)); ++i) name = fmt::format("{}.old{}", file, i);
  return name;
}

}  // namespace

Destination::Destination() {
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

Profile Destination::read() {
  if (!fs::exists(file_)) return {};
  try {
    return read_profile(file_);
  } catch (const Error& error) {
    backup_ = unused_backup_name(file_);
    require_writable(*backup_);
    fmt::print(stderr, "tegula: warning: {}; it will be kept as {}\n", error.what(), *backup_);
    return {};
  }
}

void Destination::save(const Profile& profile) const {
  const SignalsHeld held;
  if (backup_ && fs::exists(file_)) fs::rename(file_, *backup_);
  write_profile(file_, profile);
}

}  // namespace tegula::cli
