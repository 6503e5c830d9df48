// Where a tuning profile lies, and how its bytes are read and replaced.
#pragma once

#include <string>

namespace tegula::runtime {

/// Empty if there is no home folder.
std::string hosts_profile_file();

/// Throws Error, as "FILE: cause", for anything but a small regular file. It does not wait on a pipe.
std::string read_small_file(const std::string& file);

/// A reader sees all of the old content or all of the new. A symbolic link is followed and kept.
void replace_file(const std::string& file, const std::string& content);

}  // namespace tegula::runtime
