// Every routine behind one signature, so that a test can spoil each argument of each in turn.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tegula/eigen.hpp"
#include "tegula/qr.hpp"
#include "tegula/types.hpp"
#include "testing/support/precision.hpp"

namespace tegula::test {

/// The fields of a view, without a precision.
struct ViewFields {
  std::optional<Index> offset;  ///< in entries, from Arguments::array; nothing for a null pointer
  Index rows = 4;
  Index cols = 4;
  Index ld = 16;
  Layout layout = Layout::column_major;
};

/// The fields of a span of eigenvalues or singular values, or of T's or tau's entries.
struct Run {
  std::optional<Index> offset;
  std::size_t size = 4;
};

/// The defaults are legal for every routine: three blocks of an array of 16 × 8 entries, whose columns
/// interleave but which share no entry, and three spans in its last column.
struct Arguments {
  static constexpr Index array_rows = 16;
  static constexpr Index array_cols = 8;

  Precision precision = Precision::d;
  bool tile_tier = false;
  void* array = nullptr;
  std::map<std::string, ViewFields> matrices = {{"a", {0}}, {"b", {4}}, {"c", {8}}, {"q", {4}},
                                                {"z", {8}}, {"u", {4}}, {"vh", {8}}};
  std::map<std::string, Run> spans = {
      {"w", {112}}, {"s", {112}}, {"d", {112}}, {"e", {116, 3}}, {"tau", {120, 3}}};
  Index* pivots = nullptr;
  std::size_t pivot_count = 4;
  std::map<std::string, int> flags = {{"pencil", 1}};  ///< enumerations by parameter name; 0 where absent
  double a_norm = 1;
  Index k = 3;  ///< of reflectors
  EigenOptions options = {};
  GelsOptions gels_options = {};
  std::string read_only = {};   ///< in the tile tier, the parameter that gets a read-only tile matrix
  std::string moved_from = {};  ///< and the one that gets a moved-from tile matrix
};

struct Routine {
  std::string name;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> flags;
  /// The dimensions, such as "b.rows", that have to match another.
  std::vector<std::string> tied;
  /// Calls the routine and waits for it.
  std::function<void(const Arguments&)> call;
};

const std::vector<Routine>& routines();

}  // namespace tegula::test
