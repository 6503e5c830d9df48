#include "src/runtime/settings/profile_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <random>
#include <system_error>

#include "src/runtime/base/text.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Far more than any profile, so that a wrong file is not read whole.
constexpr std::size_t most_bytes = std::size_t{1} << 20;

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// Empty unless it is absolute, as the XDG specification asks.
fs::path folder_in(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr && *value == '/' ? value : "";
}

void write_new_file(const fs::path& path, const std::string& content) {
  const File out(std::fopen(path.c_str(), "wbxe"), std::fclose);
  check(out != nullptr);
  check(std::fwrite(content.data(), 1, content.size(), out.get()) == content.size());
  check(std::fflush(out.get()) == 0 && fsync(fileno(out.get())) == 0);
}

}  // namespace

std::string hosts_profile_file() {
  fs::path folder = folder_in("XDG_CONFIG_HOME");
  if (folder.empty() && !folder_in("HOME").empty()) folder = folder_in("HOME") / ".config";
  utsname system{};
  if (folder.empty() || uname(&system) != 0) return {};
  std::string host = system.nodename;
  std::ranges::replace(host, '/', '_');
  return folder / "tegula" / (host + ".profile");
}

std::string read_small_file(const std::string& file) try {
  struct stat status {};
  check(stat(file.c_str(), &status) == 0);
  if (S_ISDIR(status.st_mode)) throw Error(file + ": it is a folder");
  if (!S_ISREG(status.st_mode)) throw Error(file + ": it is not a regular file");

  const int descriptor = open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  check(descriptor >= 0);
  const File in(fdopen(descriptor, "rb"), std::fclose);
  if (!in) close(descriptor);
  check(in != nullptr);
  std::string content(most_bytes + 1, '\0');
  content.resize(std::fread(content.data(), 1, content.size(), in.get()));
  check(std::ferror(in.get()) == 0);
  if (content.size() > most_bytes) throw Error(file + ": it is larger than 1 MiB");
  return content;
} catch (const std::system_error& error) {
  throw Error(text(file, ": ", error.code().message()));
}

void replace_file(const std::string& file, const std::string& content) {
  fs::path temporary;
  try {
    const fs::file_status old = fs::status(file);  // throws for a loop of links
    if (fs::exists(old) && !fs::is_regular_file(old)) {
      throw Error(text("cannot write ", file, ": it is not a regular file"));
    }
    fs::path target = fs::absolute(file);
    while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
    fs::create_directories(target.parent_path());
    temporary = target.parent_path() / text(".tegula-", getpid(), "-", std::random_device()());
    write_new_file(temporary, content);
    std::error_code ignored;  // not every file system has modes
    if (fs::exists(old)) fs::permissions(temporary, old.permissions(), ignored);
    fs::rename(temporary, target);
  } catch (const std::system_error& error) {
    if (!temporary.empty()) unlink(temporary.c_str());
    throw Error(text("cannot write ", file, ": ", error.code().message()));
  }
}

}  // namespace tegula::runtime
