// Linux grants memory that it does not have and kills the process later, so sizes are checked first.
// Bytes are doubles here: the product of two sizes from a file can overflow any integer.
#pragma once

#include <filesystem>
#include <string>

namespace tegula::cli {

/// The host memory that this process can still take: what is available, within the limits of its control
/// groups and of its address space. `root` is where /proc and /sys are.
double available_bytes(const std::filesystem::path& root = "/");

/// Throws BadInput, naming `purpose`, if fewer than `bytes` are available.
void require_memory(double bytes, const std::string& purpose);

/// Such as "8.0 GiB".
std::string format_bytes(double bytes);

}  // namespace tegula::cli
