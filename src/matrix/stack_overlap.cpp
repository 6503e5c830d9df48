// Whether stacks overlap. Members may interleave, so ranges of addresses are compared ever more finely: those
// of whole stacks, of members, and at last of columns.
#include <algorithm>
#include <cstdint>

#include "src/matrix/stack.hpp"
#include "src/runtime/base/text.hpp"

namespace tegula::matrix {
namespace {

struct Span {
  Index begin;
  Index end;
  const AnyStack* stack;
  Index member;
  bool is_written;
};

enum class Grain { stacks, members, columns };

bool replaces(const Member& result, const Member& a) {
  const auto down = [](const Member& x) { return x.is_row_major && x.rows > 1 ? x.ld : 1; };
  const auto across = [](const Member& x) { return x.is_row_major ? 1 : x.ld; };
  return result.address == a.address && result.rows == a.rows && result.cols <= a.cols &&
         down(result) == down(a) && (result.cols == 1 || across(result) == across(a));
}

/// Whether the members of a strided stack follow each other, or all lie between two columns of the first.
bool are_surely_apart(const AnyStack& stack) {
  const Tile<std::byte> own = stack.bytes(0);
  const Index stride = std::abs(stack.stride());
  return stack.count() == 1 || stride >= (own.cols - 1) * own.ld + own.rows ||
         (stride >= own.rows && (stack.count() - 1) * stride + own.rows <= own.ld);
}

/// A member that replaces another is left out, and the other counts as written.
std::vector<Span> spans_of(std::span<const AnyStack> stacks, const AnyStack* replacing, Grain grain) {
  std::vector<Span> spans;
  for (const AnyStack& stack : stacks) {
    const bool is_one_matrix = stack.is_strided() && stack.stride() == 0 && !stack.is_written();
    const bool may_be_replaced = replacing != nullptr && (&stack == replacing || &stack == stacks.data());
    const Index count = grain == Grain::stacks || (is_one_matrix && !may_be_replaced) ? 1 : stack.count();
    for (Index k = 0; k < count; ++k) {
      const bool is_replaced = may_be_replaced && replaces((*replacing)[k], stacks.front()[k]) &&
                               (grain != Grain::stacks || replacing->stride() == stacks.front().stride());
      const Tile<std::byte> bytes = stack.bytes(k);
      if (bytes.rows == 0 || bytes.cols == 0 || (is_replaced && &stack == replacing)) continue;
      const auto begin = reinterpret_cast<std::intptr_t>(bytes.data);
      Span own{begin, begin + (bytes.cols - 1) * bytes.ld + bytes.rows, &stack, k,
               stack.is_written() || is_replaced};
      if (grain == Grain::stacks) {
        if (!are_surely_apart(stack)) spans.push_back(own);  // so that the stack meets itself
        (stack.stride() < 0 ? own.begin : own.end) += (stack.count() - 1) * stack.stride();
      }
      if (grain != Grain::columns || bytes.ld == bytes.rows) {
        spans.push_back(own);
        continue;
      }
      for (Index j = 0; j < bytes.cols; ++j)
        spans.push_back({begin + j * bytes.ld, begin + j * bytes.ld + bytes.rows, &stack, k, own.is_written});
    }
  }
  return spans;
}

/// A span that is written, and another that meets it.
std::optional<std::pair<Span, Span>> find_overlap(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::begin);
  const Span* furthest = nullptr;
  const Span* furthest_written = nullptr;
  for (const Span& span : spans) {
    if (span.is_written && furthest != nullptr && span.begin < furthest->end) return {{span, *furthest}};
    if (furthest_written != nullptr && span.begin < furthest_written->end) return {{*furthest_written, span}};
    if (furthest == nullptr || span.end > furthest->end) furthest = &span;
    if (span.is_written) furthest_written = &span;
  }
  return {};
}

}  // namespace

void require_apart(std::span<const AnyStack> stacks, const AnyStack* replacing) {
  const bool are_strided = std::ranges::all_of(stacks, &AnyStack::is_strided);
  if (are_strided && !find_overlap(spans_of(stacks, replacing, Grain::stacks))) return;
  if (!find_overlap(spans_of(stacks, replacing, Grain::members))) return;
  const auto found = find_overlap(spans_of(stacks, replacing, Grain::columns));
  if (!found) return;
  auto [written, other] = *found;
  if (other.is_written && std::pair(other.stack, other.member) > std::pair(written.stack, written.member))
    std::swap(written, other);
  written.stack->refuse(written.member,
                        text("overlaps matrix ", other.member, " of '", other.stack->name(), "'"));
}

}  // namespace tegula::matrix
