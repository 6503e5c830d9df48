#include "src/matrix/attachment.hpp"

#include <climits>
#include <cstdint>

#include "src/runtime/base/text.hpp"
#include "src/runtime/device/host.hpp"
#include "src/runtime/run/stream_scope.hpp"

namespace tegula::matrix {
namespace {

using runtime::Array;
using runtime::Extent;
using runtime::cuda::Location;

Extent stored_extent(const AnyView& view) {
  return view.layout == Layout::row_major ? Extent{view.cols, view.rows} : Extent{view.rows, view.cols};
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

/// Finds out where these columns of the view lie.
LocatedPart locate(const AnyView& view, const void* data, Index cols, Argument argument) {
  if (data == nullptr) argument.refuse(view.parts.empty() ? "is" : "has a part that is", " a null pointer");
  if (view.ld > INT64_MAX / 2 / view.entry_bytes / cols) argument.refuse("is larger than any memory");
  const Tile<std::byte> bytes{static_cast<std::byte*>(const_cast<void*>(data)),
                              stored_extent(view).rows * view.entry_bytes, cols, view.ld * view.entry_bytes};
  if (runtime::is_forked()) {
    if (!runtime::is_readable(data)) argument.refuse("is not in host memory, and CUDA does not survive fork");
    return {bytes, {}};
  }
  const runtime::Engagement engagement(runtime::Engagement::Need::drivers);
  if (!engagement) {
    if (!runtime::is_readable(data)) runtime::refuse_at_exit();
    return {bytes, {}};
  }
  const Location location = runtime::cuda::locate(data);
  if (location.memory != Memory::device) return {bytes, location};
  // A fault in a kernel would take the program's whole CUDA context with it.
  if (reinterpret_cast<std::uintptr_t>(data) % view.entry_bytes != 0)
    argument.refuse("is in device memory, but not aligned to its entries' ", view.entry_bytes, " bytes");
  if (runtime::cuda::locate(&bytes(bytes.rows - 1, cols - 1)).memory != Memory::device)
    argument.refuse("reaches past the end of its device memory");
  return {bytes, location};
}

std::vector<LocatedPart> locate_parts(const AnyView& view, Argument argument) {
  if (view.parts.empty()) argument.refuse("is block-cyclic, but has no parts");
  if (view.block_width < 1 || view.block_width > INT_MAX)
    argument.refuse("has blocks of ", view.block_width, " columns, but they must be from 1 to ", INT_MAX);
  std::vector<LocatedPart> located;
  for (Index part = 0; part < std::ssize(view.parts); ++part) {
    const Index cols = columns_of_part(view.cols, view.block_width, std::ssize(view.parts), part);
    if (cols == 0) break;
    const LocatedPart own = locate(view, view.parts[part], cols, argument);
    for (const LocatedPart& earlier : located) {
      if (overlap(earlier.bytes, own.bytes)) argument.refuse("has parts that overlap");
      if ((earlier.location.memory == Memory::device) != (own.location.memory == Memory::device))
        argument.refuse("has parts on the host and parts on a GPU");
    }
    located.push_back(own);
  }
  return located;
}

Array array_of(const AnyView& view, const std::vector<LocatedPart>& located) {
  std::vector<Array::Part> parts;
  for (const auto& [bytes, location] : located) {
    const bool on_device = location.memory == Memory::device;
    parts.push_back({bytes.data, on_device ? std::optional(location.device) : std::nullopt});
  }
  const Array::Part first = parts.empty() ? Array::Part{} : parts.front();
  if (parts.size() == 1) parts.clear();
  return {first.data, stored_extent(view), view.ld, view.entry_bytes, first.device, parts, view.block_width};
}

}  // namespace

std::vector<LocatedPart> examine(const AnyView& view, Argument argument) {
  if (view.layout < Layout::column_major || view.layout > Layout::block_cyclic)
    argument.refuse("has an illegal layout");
  if (view.rows < 0 || view.cols < 0) argument.refuse("has the negative size ", view.rows, " x ", view.cols);
  const Extent extent = stored_extent(view);
  if (view.ld < std::max<Index>(extent.rows, 1)) {
    argument.refuse("has the leading dimension ", view.ld, ", but needs at least ",
                    std::max<Index>(extent.rows, 1));
  }
  if (view.rows == 0 || view.cols == 0) return {};
  if (view.layout == Layout::block_cyclic) return locate_parts(view, argument);
  return {locate(view, view.data, extent.cols, argument)};
}

Attachment::Attachment(const AnyView& view, const char* routine, const char* argument)
    : view_(view), parts_(examine(view, {routine, argument})), storage_(array_of(view, parts_)) {}

Attachment::~Attachment() {
  try {
    wait();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): only wait() can report it
  }
}

bool Attachment::overlaps(const Attachment& other) const {
  for (const LocatedPart& own : parts_) {
    for (const LocatedPart& theirs : other.parts_) {
      if (overlap(own.bytes, theirs.bytes)) return true;
    }
  }
  return false;
}

void Attachment::add_to(runtime::Demand& demand) const {
  demand.is_attached = demand.is_attached || storage_.is_attached();
  for (const LocatedPart& own : parts_) {
    if (own.location.memory == Memory::device) demand.devices.push_back(own.location.device);
  }
}

void Attachment::await_caller(bool is_queued) const {
  const runtime::Engagement engagement(runtime::Engagement::Need::drivers);
  if (storage_.is_attached() || runtime::is_forked() || !engagement) return;
  for (const LocatedPart& own : parts_) {
    runtime::await_memory(view_.stream, own.location, is_queued);
    // A stream belongs to one device, so it cannot stand for all parts.
    if ((view_.stream || runtime::StreamScope::current() != nullptr) && parts_.size() > 1)
      runtime::cuda::await({}, own.location);
  }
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
  for (const auto& batch : batches_) batch->watch();
  storage_.detach();
  for (const auto& batch : batches_) batch->finish();
  batches_.clear();
  if (const std::exception_ptr failure = storage_.take_failure()) std::rethrow_exception(failure);
}

}  // namespace tegula::matrix
