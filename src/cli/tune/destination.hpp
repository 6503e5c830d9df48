// The file that tune saves to.
#pragma once

#include <optional>
#include <string>

#include "tegula/tuning.hpp"

namespace tegula::cli {

class Destination {
 public:
  /// That of the options in force. Makes its folder, and throws BadInput if it could not be written.
  Destination();

  const std::string& file() const { return file_; }

  /// What the file holds now. If it cannot be used, that is nothing, and a warning says where it will go.
  Profile read();

  /// Moves a file that read() could not use out of the way first.
  void save(const Profile& profile) const;

 private:
  std::string file_ = profile_file();
  std::optional<std::string> backup_;
};

}  // namespace tegula::cli
