#include "src/cli/support/eigen_flags.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "src/cli/io/text_fields.hpp"
#include "src/cli/support/error.hpp"

namespace tegula::cli {
namespace {

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return parse_plain<Number>(text);
}

template <class Number>
std::pair<Number, Number> parse_ends(const char* flag, std::string_view text, const char* form) {
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    const auto first = parse_number<Number>(text.substr(0, colon));
    const auto second = parse_number<Number>(text.substr(colon + 1));
    if (first && second) return {*first, *second};
  }
  throw CLI::ValidationError(flag, fmt::format("'{}' is not {}", text, form));
}

}  // namespace

CLI::Option* add_index_flag(CLI::App& parser, EigenOptions& options) {
  const auto set = [&options](const std::string& text) {
    const auto [first, last] = parse_ends<Index>("--index", text, "two whole numbers I:J, such as 1:10");
    if (first < 1 || first > last) {
      throw CLI::ValidationError("--index", fmt::format("'{}' must have 1 <= I <= J", text));
    }
    options.subset = IndexRange{first - 1, last};
  };
  return parser
      .add_option_function<std::string>("--index", set, "Only eigenvalues I to J; the lowest is number 1")
      ->type_name("I:J");
}

CLI::Option* add_range_flag(CLI::App& parser, EigenOptions& options) {
  const auto set = [&options](const std::string& text) {
    const auto [lower, upper] =
        parse_ends<double>("--range", text, "two numbers LO:HI, such as -2:0.5 or -inf:0");
    if (!(lower < upper)) throw CLI::ValidationError("--range", fmt::format("'{}' must have LO < HI", text));
    options.subset = ValueRange{lower, upper};
  };
  return parser.add_option_function<std::string>("--range", set, "Only eigenvalues above LO and up to HI")
      ->type_name("LO:HI");
}

CLI::Option* add_stages_flag(CLI::App& parser, EigenOptions& options) {
  const auto set = [&options](const std::string& text) {
    options.stages = text == "1" ? Stages::one : Stages::two;
  };
  return parser
      .add_option_function<std::string>("--stages", set,
                                        "Stages of the tridiagonal reduction; by default, the faster")
      ->type_name("N")
      ->check(CLI::IsMember({"1", "2"}));
}

void require_index_within(const EigenOptions& options, Index n) {
  const auto* range = std::get_if<IndexRange>(&options.subset);
  if (range != nullptr && range->end > n) {
    throw BadInput("--index {}:{} goes past the last eigenvalue, which is number {}", range->begin + 1,
                   range->end, n);
  }
}

}  // namespace tegula::cli
