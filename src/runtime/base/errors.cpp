// The words of errors and outcomes.
#include "tegula/errors.hpp"

#include <algorithm>

#include "src/runtime/base/limits.hpp"
#include "src/runtime/base/text.hpp"
#include "tegula/stack.hpp"

namespace tegula {

InvalidArgument::InvalidArgument(const std::string& routine, const std::string& argument,
                                 const std::string& problem)
    : Error(text(routine, ": argument '", argument, "' ", problem)), argument_(argument) {}

OutOfMemory::OutOfMemory(std::size_t bytes, std::optional<int> device, const std::string& purpose,
                         const char* backend)
    : Error(text("out of memory on ", device ? text(backend, " device ", *device) : "the host", ": ",
                 bytes > 0 ? text(bytes) : "more", " bytes are needed for ", purpose,
                 device ? "" : runtime::memory_limit_note())),
      bytes_(bytes),
      device_(device) {}

std::string Status::message() const {
  switch (outcome_) {
    case Outcome::not_positive_definite:
      return text("the matrix is not positive definite: its leading minor of order ", column_, " is not");
    case Outcome::singular:
      return text("the matrix is singular: pivot ", column_, " is exactly zero");
    case Outcome::not_finite:
      return text("the input holds NaN or infinity, or a result overflows, in row or column ", column_);
    case Outcome::b_not_positive_definite:
      return text("B is not positive definite: its leading minor of order ", column_, " is not");
    case Outcome::too_many_eigenvalues:
      return text("the interval holds ", column_, " eigenvalues, more than the outputs have room for");
    case Outcome::rank_deficient:
      return text("the matrix is rank deficient: row or column ", column_, " depends on the others");
    case Outcome::queued:
      return "the call is queued on a stream, so its outcome is not known yet";
    default:
      return "success";
  }
}

Status StackStatus::operator[](Index member) const {
  if (!ok() && failures_.front().status.outcome() == Outcome::queued) return failures_.front().status;
  const auto found = std::ranges::lower_bound(failures_, member, {}, &Failure::member);
  return found != failures_.end() && found->member == member ? found->status : Status();
}

std::string StackStatus::message() const {
  if (ok()) return Status().message();
  const auto& [member, status] = failures_.front();
  if (status.outcome() == Outcome::queued) return status.message();
  const std::size_t others = failures_.size() - 1;
  return text("matrix ", member, " of the stack: ", status.message(),
              others > 0 ? text("; ", others, " more failed") : "");
}

}  // namespace tegula
