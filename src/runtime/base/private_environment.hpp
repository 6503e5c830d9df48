// setenv may free the list of variables while another thread's getenv reads it, and localtime calls getenv.
// Where foreign code must find or set a variable, the process is therefore pointed at a copy of the list for
// a while. No list is ever freed, so readers are safe whichever they have.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tegula::runtime {

/// Until it is destroyed, changes to the environment go to a copy.
class PrivateEnvironment {
 public:
  PrivateEnvironment();
  PrivateEnvironment(const PrivateEnvironment&) = delete;
  PrivateEnvironment& operator=(const PrivateEnvironment&) = delete;
  ~PrivateEnvironment();

  /// No value removes the variable.
  void set(const char* name, const std::optional<std::string>& value);

 private:
  char** original_;
  std::vector<char*> entries_;  ///< of the original
  char** copy_;
};

/// A copy of the text that lasts as long as the process.
char* lasting(const std::string& text);

}  // namespace tegula::runtime
