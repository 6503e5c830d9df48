// The output files of one run, which belong together.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/cli/io/matrix_file.hpp"

namespace tegula::cli {

/// A signal waits for the trace, since the library's partial file would stay behind.
void shut_down_and_write_trace();

struct Result {
  OutputFile* file;    ///< null if the result is not wanted
  const char* symbol;  ///< the name of the array in an .npz file
  HostMatrix matrix;
  bool vector = false;
};

class ResultFiles {
 public:
  /// The file that `flag` names, or null without a name. Throws BadInput if it cannot be written in the
  /// format that it names, or if an earlier flag names it too.
  OutputFile* add(const std::string& flag, const std::optional<std::string>& name);

  /// Standard output, unless a result goes there.
  std::FILE* report_stream() const;

  /// Ends the runtime and writes the results. No file is replaced until all of them, and any trace, are
  /// written.
  void write(const std::vector<Result>& results) const;

 private:
  struct Named {
    std::string flag;
    std::unique_ptr<OutputFile> file;
  };
  std::vector<Named> files_;
};

}  // namespace tegula::cli
