// `tegula run`, which turns this process into a program under the drop-in.
#pragma once

#include <span>

namespace tegula::cli {

/// Takes the arguments after `run`, with the null pointer that ends them. It returns, with an exit status,
/// only if no program was started. It must come before any signal's handling is changed, which the program
/// would inherit.
int launch(std::span<const char* const> arguments);

}  // namespace tegula::cli
