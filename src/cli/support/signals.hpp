// Signals that end the command must leave no partial file. All of this is for the main thread.
#pragma once

#include <string>

namespace tegula::cli {

/// From now on, a signal that would end the process first removes the files named to remove_on_signal(). The
/// process still ends by that signal, and one that is ignored, as under nohup, stays so.
void clean_up_on_signals();

void remove_on_signal(const std::string& file);
void keep_on_signal(const std::string& file);

/// While it lives, those signals wait. It is for short steps that must not be left half done.
class SignalsHeld {
 public:
  SignalsHeld();
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld();
};

}  // namespace tegula::cli
