// The `tegula` command.
#pragma once

namespace tegula::cli {

/// Runs the command that the arguments name, reports its errors and returns the exit status.
int run(int argc, const char* const* argv);

}  // namespace tegula::cli
