// Starting and stopping StarPU inside a program that may read its environment, and use StarPU, at any time.
// Our patch has callbacks for that. With a stock StarPU these do what they can without them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "src/runtime/base/limits.hpp"
#include "src/runtime/base/private_environment.hpp"

struct starpu_conf;  // NOLINT(readability-identifier-naming): StarPU's name

namespace tegula::runtime {

/// StarPU takes some settings only from variables. While this lives, starpu_getenv gives the values set here.
class StarPuVariables {
 public:
  StarPuVariables();
  StarPuVariables(const StarPuVariables&) = delete;
  StarPuVariables& operator=(const StarPuVariables&) = delete;
  ~StarPuVariables();

  /// No value hides the variable.
  void set(const char* name, const std::optional<std::string>& value);
  /// Leaves a value that the user has set.
  void suggest(const char* name, const std::string& value);

 private:
  std::map<std::string, char*, std::less<>> before_;
  std::optional<PrivateEnvironment> environment_;  ///< for a stock StarPU
};

std::string starpu_version();

/// starpu_init, with the workers on these threads.
int start_starpu_on(SpareThreads& threads, starpu_conf& conf);
/// Counts us as a user of StarPU if it is running, so that it outlasts the program's starpu_shutdown.
bool join_starpu();
/// Undoes either. The last user stops StarPU.
void leave_starpu();
/// Whether StarPU has more than one user.
bool is_starpu_shared();

// state.cpp defines these two. They are called for the program's starpu_init and starpu_shutdown.

void before_programs_start();
void after_sharing_changed();

}  // namespace tegula::runtime
