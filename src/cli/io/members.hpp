// Which file in an archive is meant.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tegula::cli {

/// An argument FILE or ARCHIVE:MEMBER.
struct InputName {
  /// A file that exists is taken as it is, even with a colon in its name.
  explicit InputName(const std::string& argument);

  std::string path;
  std::optional<std::string> member;
};

/// The index of the member to read, given the printable paths of all. Without a member in `name`, that is the
/// only one that may hold data, or in a SuiteSparse archive NAME/NAME.mtx, where NAME + `companion` goes
/// first. Throws BadInput, with the list, if that leaves a choice.
std::size_t choose_member(const std::vector<std::string>& members, const InputName& name,
                          std::string_view companion);

/// The member NAME + `companion` beside the matrix of a SuiteSparse archive.
std::optional<std::size_t> find_companion(const std::vector<std::string>& members,
                                          std::string_view companion);

}  // namespace tegula::cli
