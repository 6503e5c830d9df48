#include "src/matrix/attachment.hpp"

#include <cstdint>

#include "src/runtime/host.hpp"
#include "src/runtime/text.hpp"

namespace tegula::matrix {
namespace {

using runtime::Array;
using runtime::Extent;
using runtime::cuda::Location;

Extent stored_extent(const AnyView& view) {
  return view.layout == Layout::row_major ? Extent{view.cols, view.rows} : Extent{view.rows, view.cols};
}

/// Checks the view, and finds out where it lies.
Location examine(const AnyView& view, const char* routine, const char* argument) {
  const auto refuse = [&](const auto&... problem) {
    throw InvalidArgument(routine, argument, text(problem...));
  };
  if (view.layout != Layout::column_major && view.layout != Layout::row_major)
    refuse("has an illegal layout");
  if (view.rows < 0 || view.cols < 0) refuse("has the negative size ", view.rows, " x ", view.cols);
  const Extent extent = stored_extent(view);
  if (view.ld < std::max<Index>(extent.rows, 1)) {
    refuse("has the leading dimension ", view.ld, ", but needs at least ", std::max<Index>(extent.rows, 1));
  }
  if (view.rows == 0 || view.cols == 0) return {};
  if (view.data == nullptr) refuse("is a null pointer");
  if (view.ld > INT64_MAX / 2 / view.entry_bytes / extent.cols) refuse("is larger than any memory");

  if (runtime::is_forked()) {
    if (!runtime::is_readable(view.data)) refuse("is not in host memory, and CUDA does not survive fork");
    return {};
  }
  const Location location = runtime::cuda::locate(view.data);
  if (location.memory != Memory::device) return location;
  // A fault in a kernel would take the program's whole CUDA context with it.
  if (reinterpret_cast<std::uintptr_t>(view.data) % view.entry_bytes != 0) {
    refuse("is in device memory, but not aligned to its entries' ", view.entry_bytes, " bytes");
  }
  const Index span = ((extent.cols - 1) * view.ld + extent.rows) * view.entry_bytes;
  if (runtime::cuda::locate(static_cast<const std::byte*>(view.data) + span - 1).memory != Memory::device) {
    refuse("reaches past the end of its device memory");
  }
  return location;
}

Array array_of(const AnyView& view, const Location& location) {
  const bool on_device = location.memory == Memory::device;
  return {static_cast<std::byte*>(const_cast<void*>(view.data)), stored_extent(view), view.ld,
          view.entry_bytes, on_device ? std::optional(location.device) : std::nullopt};
}

bool overlap(Tile<std::byte> a, Tile<std::byte> b) {
  const Index offset = reinterpret_cast<std::intptr_t>(a.data) - reinterpret_cast<std::intptr_t>(b.data);
  if (offset >= b.cols * b.ld || offset <= -a.cols * a.ld) return false;
  for (Index j = 0; j < a.cols; ++j) {
    const Index begin = offset + j * a.ld;
    const Index first_to_end_later = begin < b.rows ? 0 : (begin - b.rows) / b.ld + 1;
    if (first_to_end_later < b.cols && first_to_end_later * b.ld < begin + a.rows) return true;
  }
  return false;
}

}  // namespace

Attachment::Attachment(const AnyView& view, const char* routine, const char* argument)
    : view_(view), location_(examine(view, routine, argument)), storage_(array_of(view, location_)) {}

Attachment::~Attachment() {
  try {
    wait();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): only wait() can report it
  }
}

bool Attachment::overlaps(const Attachment& other) const {
  if (view_.rows == 0 || view_.cols == 0 || other.view_.rows == 0 || other.view_.cols == 0) return false;
  return overlap(storage_.array().bytes(), other.storage_.array().bytes());
}

void Attachment::await_caller() const {
  if (!storage_.is_attached() && !runtime::is_forked()) runtime::cuda::await(view_.stream, location_);
}

void Attachment::used_by(std::shared_ptr<runtime::Batch> batch) {
  std::erase_if(batches_, [](const auto& earlier) {
    const bool done = earlier->is_done();
    if (done) earlier->finish();
    return done;
  });
  batches_.push_back(std::move(batch));
}

void Attachment::wait() {
  storage_.detach();
  for (const auto& batch : batches_) batch->finish();
  batches_.clear();
  if (const std::exception_ptr failure = storage_.take_failure()) std::rethrow_exception(failure);
}

}  // namespace tegula::matrix
