#include "src/cli/io/members.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "src/cli/io/text_fields.hpp"
#include "src/cli/support/error.hpp"

namespace tegula::cli {
namespace {

namespace fs = std::filesystem;
using Members = std::vector<std::string>;
using Indices = std::vector<std::size_t>;

template <class Predicate>
Indices select(const Members& members, const Predicate& wanted) {
  Indices found;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (wanted(fs::path(members[i]))) found.push_back(i);
  }
  return found;
}

/// Not one of the hidden files that macOS adds, nor a note on the data.
bool may_hold_data(const fs::path& member) {
  const std::string name = lowercase(member.filename().string());
  constexpr std::array starts = {".", "readme", "license", "licence", "copying"};
  return std::none_of(starts.begin(), starts.end(),
                      [&](const char* start) { return name.starts_with(start); }) &&
         !name.ends_with(".md") && !name.ends_with(".pdf");
}

/// SuiteSparse ships NAME/NAME.mtx, and beside it only files whose names begin with NAME_.
std::optional<std::size_t> suite_sparse_matrix(const Members& members) {
  const Indices named = select(members, [](const fs::path& member) {
    return member.extension() == ".mtx" && member.stem() == member.parent_path().filename();
  });
  if (named.size() != 1) return std::nullopt;
  const std::string prefix = fs::path(members[named[0]]).replace_extension().string() + "_";
  const Indices unrelated = select(members, [&](const fs::path& member) {
    return may_hold_data(member) && !member.string().starts_with(prefix);
  });
  return unrelated == named ? std::optional(named[0]) : std::nullopt;
}

/// The closest kind of match decides: the path, the file's name, or that without its extension.
Indices matches(const Members& members, const std::string& wanted) {
  Indices found = select(members, [&](const fs::path& member) { return member == wanted; });
  if (found.empty())
    found = select(members, [&](const fs::path& member) { return member.filename() == wanted; });
  if (found.empty()) found = select(members, [&](const fs::path& member) { return member.stem() == wanted; });
  return found;
}

/// Formats that are zip archives inside, and of which no member is the matrix.
void refuse_disguised_formats(const Members& members, const std::string& path) {
  const auto has = [&](const char* name) {
    return std::find(members.begin(), members.end(), name) != members.end();
  };
  if (has("[Content_Types].xml") || has("content.xml")) {
    throw BadInput("{}: the file is a spreadsheet or another office document; save it as CSV", path);
  }
  if (has("format.npy") && has("shape.npy") && has("data.npy")) {
    throw BadInput("{}: the file holds a sparse matrix of SciPy's; save that with scipy.io.mmwrite", path);
  }
}

[[noreturn]] void ask(const Members& members, const Indices& choices, const std::string& path,
                      const std::string& problem) {
  constexpr std::size_t most_listed = 40;
  std::string list;
  for (std::size_t i = 0; i < std::min(choices.size(), most_listed); ++i)
    list += "\n  " + members[choices[i]];
  if (choices.size() > most_listed) list += fmt::format("\n  and {} more", choices.size() - most_listed);
  throw BadInput("{0}: {1}; name one after a colon, as in '{0}:{2}':{3}", path, problem, members[choices[0]],
                 list);
}

}  // namespace

InputName::InputName(const std::string& argument) : path(argument) {
  const auto exists = [](const std::string& file) { return access(file.c_str(), F_OK) == 0; };
  if (exists(argument)) return;
  for (auto at = argument.rfind(':'); at != std::string::npos && at > 0; at = argument.rfind(':', at - 1)) {
    if (!exists(argument.substr(0, at))) continue;
    path = argument.substr(0, at);
    member = argument.substr(at + 1);
    return;
  }
}

std::optional<std::size_t> find_companion(const Members& members, std::string_view companion) {
  const auto matrix = suite_sparse_matrix(members);
  if (!matrix) return std::nullopt;
  const fs::path wanted =
      fmt::format("{}{}.mtx", fs::path(members[*matrix]).replace_extension().string(), companion);
  const Indices found = select(members, [&](const fs::path& member) { return member == wanted; });
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

std::size_t choose_member(const Members& members, const InputName& name, std::string_view companion) {
  if (members.empty()) throw BadInput("{}: the archive holds no file", name.path);
  Indices choices = select(members, may_hold_data);
  if (choices.empty()) choices = select(members, [](const fs::path&) { return true; });

  if (name.member) {
    const Indices found = matches(members, printable(*name.member));
    if (found.empty()) ask(members, choices, name.path, "the archive has no member " + quote(*name.member));
    // A file that was added again replaces the earlier one, as it does when tar unpacks them.
    const auto same = [&](std::size_t i) { return members[i] == members[found[0]]; };
    if (std::all_of(found.begin(), found.end(), same)) return found.back();
    ask(members, found, name.path, "several members are called " + quote(*name.member));
  }
  refuse_disguised_formats(members, name.path);
  if (choices.size() == 1) return choices[0];
  if (const auto found = find_companion(members, companion)) return *found;
  if (const auto found = suite_sparse_matrix(members)) return *found;
  ask(members, choices, name.path, fmt::format("the archive holds {} files", choices.size()));
}

}  // namespace tegula::cli
