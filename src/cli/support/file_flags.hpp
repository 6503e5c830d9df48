#pragma once

#include <CLI/CLI.hpp>

#include "src/cli/io/table_options.hpp"

namespace tegula::cli {

/// For a command that reads and writes matrices: the flags for tables, and the formats at the end of its
/// help.
inline void add_file_flags(CLI::App& parser, TableOptions& tables) {
  const auto add = [&](const char* flag, std::optional<bool>& field, const std::string& yes,
                       const std::string& no, const char* help) {
    parser
        .add_option_function<std::string>(
            flag, [&field, yes](const std::string& word) { field = word == yes; }, help)
        ->check(CLI::IsMember({yes, no}).description(""))
        ->type_name(yes + "|" + no)
        ->group("Tables, where a file leaves doubt");
  };
  add("--header", tables.header, "yes", "no", "Whether the first row names the columns");
  add("--row-labels", tables.row_labels, "yes", "no", "Whether the first column names the rows");
  add("--decimal", tables.decimal_comma, "comma", "point", "The decimal mark");
  parser.footer(
      "Input is Matrix Market, NumPy or a table such as CSV. It may be compressed, or lie in a tar, zip or\n"
      ".npz archive; ARCHIVE:MEMBER picks one of several. Output is as its name says: .mtx, .npy, .npz, "
      ".csv,\n"
      ".tsv or .txt, and then perhaps .gz, .bz2, .xz or .zst.");
}

}  // namespace tegula::cli
