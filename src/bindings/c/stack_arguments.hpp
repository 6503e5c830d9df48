// What a C function on stacks does around its C++ routine, beyond what arguments.hpp does.
#pragma once

#include <vector>

#include "src/bindings/c/arguments.hpp"

namespace tegula::c {

/// Makes C's stacks into views. T is a Scalar or Index, and may be const.
class StackArguments : public Arguments {
 public:
  /// The stack `main` decides the count and the type of the call.
  StackArguments(const Arguments& arguments, const char* name, const tegula_stack& main);

  int type() const { return type_; }

  template <class T>
  StackView<T> matrices(const char* name, const tegula_stack& given) const {
    return stack<T>(name, given, false);
  }

  template <class T>
  StackView<T> matrices_or_none(const char* name, const tegula_stack* given) const {
    return given != nullptr ? matrices<T>(name, *given) : StackView<T>();
  }

  template <class T>
  StackView<T> vectors(const char* name, const tegula_stack& given) const {
    return stack<T>(name, given, true);
  }

 private:
  struct Entries {
    int type;
    Index size;
    bool are_vectors;
  };

  /// A stack in layouts that C++ has: a list, or else `first` and a stride in entries.
  struct PlainStack {
    std::vector<tegula_matrix> list = {};
    tegula_matrix first = {};
    Index stride = 0;
  };

  template <class T>
  StackView<T> stack(const char* name, const tegula_stack& given, bool are_vectors) const;

  void check_members_exist(const char* name, const tegula_stack& given) const;
  void refuse_block_cyclic(const char* name, const tegula_matrix& member) const;
  PlainStack from_list(const char* name, const tegula_stack& given, Entries entries) const;
  PlainStack from_strides(const char* name, const tegula_stack& given, Entries entries) const;

  const char* main_name_;
  Index count_;
  /// An empty list has no type. In the narrowest, no scalar is read beyond its end.
  int type_ = TEGULA_FLOAT;
};

/// As guarded, for a routine on stacks. `outcomes` has room for `count`, or is null.
tegula_status guarded(const char* routine, tegula_outcome* outcomes, Index count,
                      const std::function<StackStatus(const Arguments&)>& call) noexcept;

/// The same for call(arguments, zero), where `zero` has the type of the entries of `main`.
template <class Call>
tegula_status typed(const char* routine, const char* name, const tegula_stack& main, tegula_outcome* outcomes,
                    const Call& call) noexcept {
  const auto dispatch = [&](const Arguments& plain) {
    const StackArguments x(plain, name, main);
    StackStatus members;
    static_cast<void>(x.with_type(name, x.type(), [&](auto zero) {
      if constexpr (std::is_void_v<decltype(call(x, zero))>) {
        call(x, zero);
      } else {
        members = call(x, zero);
      }
    }));
    return members;
  };
  return guarded(routine, outcomes, main.count, std::ref(dispatch));
}

}  // namespace tegula::c
