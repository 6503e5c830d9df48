#include "src/bindings/c/stack_arguments.hpp"

#include "kernels/core/scalar.hpp"

namespace tegula::c {

StackArguments::StackArguments(const Arguments& arguments, const char* name, const tegula_stack& main)
    : Arguments(arguments), main_name_(name), count_(main.count) {
  if (count_ < 0) refuse(name, "has the negative count " + std::to_string(count_));
  if (count_ == 0) return;
  check_members_exist(name, main);
  type_ = (main.list != nullptr ? *main.list : main.first).type;
}

void StackArguments::check_members_exist(const char* name, const tegula_stack& given) const {
  if (given.list == nullptr && given.first.type == 0)
    refuse(name, "has neither a list of members nor a first member");
}

void StackArguments::refuse_block_cyclic(const char* name, const tegula_matrix& member) const {
  if (member.layout == TEGULA_BLOCK_CYCLIC)
    refuse(name, "is block-cyclic, which a member of a stack cannot be");
}

StackArguments::PlainStack StackArguments::from_list(const char* name, const tegula_stack& given,
                                                     Entries entries) const {
  PlainStack result{.list = {given.list, given.list + count_}};
  for (Index k = 0; tegula_matrix & member : result.list) {
    const std::string own_name = name + ('[' + std::to_string(k++) + ']');
    refuse_block_cyclic(own_name.c_str(), member);
    member = plain(own_name.c_str(), member, entries.type, entries.size, entries.are_vectors);
  }
  return result;
}

StackArguments::PlainStack StackArguments::from_strides(const char* name, const tegula_stack& given,
                                                        Entries entries) const {
  refuse_block_cyclic(name, given.first);
  const std::optional<tegula_matrix> first =
      in_place(name, given.first, entries.type, entries.size, entries.are_vectors);
  if (given.first.layout != TEGULA_STRIDED) return {.first = *first, .stride = given.stride};

  const Index bytes = given.stride;
  if (!first) {
    // Members that are one matrix stay so, and the routine refuses to write them.
    const tegula_matrix copy = copied(name, given.first, entries.size, {bytes == 0 ? 1 : count_, bytes});
    return {.first = copy, .stride = bytes == 0 ? 0 : copy.rows * copy.cols};
  }
  if (first->data == nullptr || (bytes >= 0 && bytes % entries.size == 0))
    return {.first = *first, .stride = bytes / entries.size};

  // A list can run backwards, and can step by a part of an entry.
  PlainStack result{.list = std::vector(count_, *first)};
  for (Index k = 0; k < count_; ++k) result.list[k].data = static_cast<std::byte*>(first->data) + k * bytes;
  return result;
}

template <class T>
StackView<T> StackArguments::stack(const char* name, const tegula_stack& given, bool are_vectors) const {
  if (given.count != count_) {
    refuse(name, "has the count " + std::to_string(given.count) + ", but '" + main_name_ + "' has " +
                     std::to_string(count_));
  }
  if (count_ == 0) return {};
  check_members_exist(name, given);
  const Entries entries{type_of<T>, sizeof(T), are_vectors};
  const PlainStack x =
      given.list != nullptr ? from_list(name, given, entries) : from_strides(name, given, entries);
  if (x.list.empty()) return {view_of<T>(x.first), count_, x.stride};
  std::vector<MatrixView<T>> members(count_);
  std::ranges::transform(x.list, members.begin(), view_of<T>);
  return StackView<T>(std::move(members));
}

#define INSTANTIATE(T)                                                                       \
  template StackView<T> StackArguments::stack(const char*, const tegula_stack&, bool) const; \
  template StackView<const T> StackArguments::stack(const char*, const tegula_stack&, bool) const;
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)
INSTANTIATE(Index)

tegula_status guarded(const char* routine, tegula_outcome* outcomes, Index count,
                      const std::function<StackStatus(const Arguments&)>& call) noexcept {
  StackStatus members;
  std::string message;
  const auto first_failure = [&](const Arguments& x) {
    members = call(x);
    if (members.ok()) return Status();
    message = members.message() + " (members count from 0)";  // a Fortran program shows this text too
    return members.failures().front().status;
  };
  const tegula_status status = guarded(routine, std::ref(first_failure));
  if (status < 0) {
    if (status != TEGULA_INVALID_ARGUMENT) count_all_as_changed();
    return status;
  }
  if (status > 0 && status != TEGULA_QUEUED)
    keep_failed_member(members.failures().front().member, message.c_str());
  for (Index k = 0; outcomes != nullptr && k < count; ++k)
    outcomes[k] = {static_cast<int>(members[k].outcome()), members[k].info()};
  return status;
}

}  // namespace tegula::c
