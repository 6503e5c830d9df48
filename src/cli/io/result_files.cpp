#include "src/cli/io/result_files.hpp"

#include <algorithm>

#include "src/cli/support/error.hpp"
#include "src/cli/support/signals.hpp"
#include "tegula/runtime.hpp"

namespace tegula::cli {

void shut_down_and_write_trace() {
  std::optional<SignalsHeld> held;
  if (options().trace) held.emplace();
  shutdown();
}

OutputFile* ResultFiles::add(const std::string& flag, const std::optional<std::string>& name) {
  if (!name) return nullptr;
  require_known_output(*name);
  auto file = std::make_unique<OutputFile>(*name);
  for (const Named& other : files_) {
    if (other.file->collides_with(*file)) {
      throw BadInput("{} and {} name the same file, {}", other.flag, flag, *name);
    }
  }
  files_.push_back({flag, std::move(file)});
  return files_.back().file.get();
}

std::FILE* ResultFiles::report_stream() const {
  const auto fills_it = [](const Named& named) { return named.file->is_standard_output(); };
  return std::any_of(files_.begin(), files_.end(), fills_it) ? stderr : stdout;
}

void ResultFiles::write(const std::vector<Result>& results) const {
  shut_down_and_write_trace();
  std::optional<Progress> progress;
  if (report_stream() == stdout) progress.emplace("Writing");
  for (const Result& result : results) {
    if (result.file == nullptr) continue;
    write_matrix(*result.file, result.matrix, result.vector, result.symbol);
    result.file->finish();
  }
  const SignalsHeld held;
  for (const Result& result : results) {
    if (result.file != nullptr) result.file->commit();
  }
}

}  // namespace tegula::cli
