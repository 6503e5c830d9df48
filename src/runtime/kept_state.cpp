#include "src/runtime/kept_state.hpp"

#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace tegula::runtime {
namespace {

std::map<std::string, std::string> all_variables() {
  std::map<std::string, std::string> all;
  for (char** next = environ; next != nullptr && *next != nullptr; ++next) {
    const std::string_view entry(*next);
    const std::size_t sign = entry.find('=');
    all.emplace(entry.substr(0, sign), entry.substr(sign + 1));
  }
  return all;
}

}  // namespace

KeptState::KeptState() : variables_(all_variables()) {
  for (int number = 1; number <= SIGSYS; ++number) sigaction(number, nullptr, &handlers_[number]);
  sigaltstack(nullptr, &signal_stack_);
}

KeptState::~KeptState() {
  for (int number = 1; number <= SIGSYS; ++number) {
    struct sigaction now {};
    sigaction(number, nullptr, &now);
    if (now.sa_handler != handlers_[number].sa_handler) sigaction(number, &handlers_[number], nullptr);
  }
  sigaltstack(&signal_stack_, nullptr);
  for (const auto& [name, value] : all_variables()) {
    const auto before = variables_.find(name);
    if (before == variables_.end()) {
      unsetenv(name.c_str());
    } else if (before->second != value) {
      setenv(name.c_str(), before->second.c_str(), 1);
    }
  }
}

}  // namespace tegula::runtime
