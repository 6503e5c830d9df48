#include "src/bindings/python/stacks.hpp"

#include <algorithm>
#include <variant>

namespace tegula::python {
namespace {

bool is_list(nb::handle object) {
  return nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object);
}

}  // namespace

bool is_stack(nb::handle object) {
  if (nb::isinstance<View>(object)) return nb::cast<const View&>(object).count.has_value();
  return is_list(object) ||
         nb::cast<bool>(call_python("tegula._views", "has_members", nb::make_tuple(object)));
}

Stack::Stack(const char* name, nb::handle object, bool is_output) : is_list_(is_list(object)) {
  if (!is_list_) {
    arrays_.emplace_back(name, object, is_output, true);
    return;
  }
  const nb::tuple members(object);  // another thread may change a list meanwhile
  arrays_.reserve(members.size());
  for (const nb::handle member : members) {
    const std::string member_name = name + ("[" + std::to_string(arrays_.size()) + "]");
    if (member.is_none())
      throw nb::type_error(("argument '" + member_name + "' is None, not an array").c_str());
    arrays_.emplace_back(member_name, member, is_output, false);
  }
}

Index Stack::rows() const {
  Index most = 0;
  for (const Array& array : arrays_) most = std::max(most, array.rows());
  return most;
}

Index eigenvalue_count(const Stack& a, const EigenOptions& options) {
  const auto* const range = std::get_if<IndexRange>(&options.subset);
  return range != nullptr ? range->end - range->begin : a.rows();
}

}  // namespace tegula::python
