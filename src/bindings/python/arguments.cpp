#include "src/bindings/python/arguments.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <stdexcept>

namespace tegula::python {
namespace {

std::string about(const std::string& name, const std::string& problem) {
  return "argument '" + name + "' " + problem;
}

/// Where `word` stands among `words`, which name the enumerators of a flag in their order.
int position(const char* name, Word word, std::initializer_list<Word> words) {
  const auto* const found = std::find(words.begin(), words.end(), word);
  if (found != words.end()) return static_cast<int>(found - words.begin());
  std::string choices;
  for (const Word choice : words) choices.append(choices.empty() ? "'" : ", '").append(choice).append("'");
  refuse(name, "is '" + std::string(word) + "', but must be one of " + choices);
}

constexpr std::array<Word, 7> outcomes{"success",       "not_positive_definite",   "singular",
                                       "not_finite",    "b_not_positive_definite", "too_many_eigenvalues",
                                       "rank_deficient"};

/// The status of a queued call goes elsewhere.
bool has_failed(const Status& status) { return !status.ok() && status.outcome() != Outcome::queued; }

[[noreturn]] void raise_error(const char* maker, const nb::tuple& arguments) {
  const nb::object error = call_python("tegula._errors", maker, arguments);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

void raise_if_failed(const Status& status) {
  if (has_failed(status)) raise_error("LinAlgError", failure_of(status));
}

}  // namespace

nb::tuple failure_of(const Status& status) {
  return nb::make_tuple(status.message(), outcomes.at(static_cast<std::size_t>(status.outcome())),
                        status.info());
}

void to_python(const Status& status) { raise_if_failed(status); }

void to_python(const StackStatus& status) {
  if (status.ok() || !has_failed(status.failures().front().status)) return;
  const nb::dict failures;
  for (const auto& [member, own] : status.failures()) failures[nb::make_tuple(member)] = failure_of(own);
  raise_error("stack_error", nb::make_tuple(failures));
}

Index to_python(const EigenStatus& status) {
  raise_if_failed(status);
  return status.count();
}

Index to_python(const RankStatus& status) {
  raise_if_failed(status);
  return status.rank();
}

std::pair<const char*, Index> to_python(const MixedStatus& status) {
  raise_if_failed(status);
  constexpr std::array methods{"refinement", "gmres", "double_precision"};
  return {methods.at(static_cast<std::size_t>(status.method())), status.iterations()};
}

void refuse(const std::string& name, const std::string& problem) {
  throw std::invalid_argument(about(name, problem));
}

Array::Array(std::string name, nb::handle object, bool is_output, bool has_members)
    : name_(std::move(name)), is_given_(!object.is_none()) {
  if (!is_given_) return;
  if (nb::isinstance<View>(object)) {
    view_ = nb::cast<View>(object);
    return;
  }
  const nb::object exported =
      call_python("tegula._views", "export", nb::make_tuple(name_, object, is_output, has_members));
  owner_ = nb::cast<nb::ndarray<nb::ro>>(exported[0], false);
  const auto size = [&](std::size_t axis) {
    return axis < owner_.ndim() ? std::optional(static_cast<Index>(owner_.shape(axis))) : std::nullopt;
  };
  const std::size_t row_axis = has_members ? 1 : 0;
  view_ = {.data = const_cast<void*>(owner_.data()),
           .type = owner_.dtype(),
           .count = has_members ? size(0) : std::nullopt,
           .rows = size(row_axis).value_or(0),
           .cols = size(row_axis + 1),
           .ld = nb::cast<Index>(exported[1]),
           .layout = nb::cast<bool>(exported[2]) ? Layout::row_major : Layout::column_major,
           .stride = nb::cast<Index>(exported[3])};

  // The library would take any other pointer for the host's.
  const int device = owner_.device_type();
  if (device == nb::device::cpu::value || device == nb::device::cuda_host::value) return;
  if (device != nb::device::cuda::value && device != nb::device::cuda_managed::value)
    refuse(name_, "is neither on the host nor on a CUDA device");
  if constexpr (!TEGULA_WITH_CUDA)
    throw DeviceError(about(name_, "is on a GPU, but Tegula was built without CUDA"));
}

void Array::require_vector() const {
  if (!view_.cols && view_.layout == Layout::column_major) return;
  refuse(name_, !view_.count ? "must have one dimension, with no gaps between its entries"
                             : "must have two dimensions, with no gaps between the entries of a row");
}

void Array::refuse_type(const std::string& wanted) const {
  throw nb::type_error(
      about(name_, "has the type " + name_of(view_.type) + ", but must have " + wanted).c_str());
}

std::string Array::name_of(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  const std::string bits = std::to_string(type.bits);
  switch (static_cast<Code>(type.code)) {
    case Code::Bool:
      return "bool";
    case Code::Int:
      return "int" + bits;
    case Code::UInt:
      return "uint" + bits;
    case Code::Bfloat:
      return "bfloat" + bits;
    case Code::Complex:
      return "complex" + bits;
    default:
      return "float" + bits;
  }
}

Uplo to_uplo(const char* name, Word word) { return Uplo{position(name, word, {"lower", "upper"})}; }
Part to_part(const char* name, Word word) { return Part{position(name, word, {"all", "lower", "upper"})}; }
Side to_side(const char* name, Word word) { return Side{position(name, word, {"left", "right"})}; }
Diag to_diag(const char* name, Word word) { return Diag{position(name, word, {"non_unit", "unit"})}; }
Op to_op(const char* name, Word word) { return Op{position(name, word, {"none", "transpose", "adjoint"})}; }
Norm to_norm(const char* name, Word word) {
  return Norm{position(name, word, {"one", "infinity", "max", "frobenius"})};
}
Pencil to_pencil(const char* name, Word word) {
  return Pencil{1 + position(name, word, {"ax_bx", "abx", "bax"})};  // LAPACK's `itype` counts from 1
}

Outcome to_outcome(Word word) {
  const auto* const found = std::ranges::find(outcomes, word);
  if (found == outcomes.end()) refuse("outcome", "is none of a routine's");
  return Outcome{static_cast<int>(found - outcomes.begin())};
}

EigenOptions eigen_options(const Range<Index>& indices, const Range<double>& values, Word stages) {
  if (indices && values) refuse("value_range", "excludes 'index_range'");
  EigenOptions options{.stages = Stages{position("stages", stages, {"automatic", "one", "two"})}};
  if (indices) options.subset = IndexRange{indices->first, indices->second};
  if (values) options.subset = ValueRange{values->first, values->second};
  return options;
}

}  // namespace tegula::python
