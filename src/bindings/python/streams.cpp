#include "src/bindings/python/streams.hpp"

#include <cstdint>
#include <memory>

#include "src/bindings/python/arguments.hpp"

namespace tegula::python {
namespace {

using Address = std::uintptr_t;

template <class Pointer>
Pointer pointer_at(Address address) {
  return reinterpret_cast<Pointer>(address);  // NOLINT(performance-no-int-to-ptr): Python has only numbers
}

/// Python's functions allocate(bytes, stream) and release(address), for a thread that has released the GIL.
class PythonAllocator {
 public:
  PythonAllocator(nb::handle allocate, nb::handle release) : allocate_(allocate), release_(release) {}

  Allocator allocator() {
    return {[this](std::size_t bytes, int, Stream stream) {
              void* const block = call([&] {
                return PyObject_CallFunction(allocate_.ptr(), "KK", static_cast<unsigned long long>(bytes),
                                             reinterpret_cast<unsigned long long>(stream));
              });
              refused_in_time_ = block == nullptr && !has_released_;
              return block;
            },
            [this](void* block, std::size_t, int, Stream) {
              has_released_ = true;
              call([&] {
                return PyObject_CallFunction(release_.ptr(), "K",
                                             reinterpret_cast<unsigned long long>(block));
              });
            }};
  }

  /// Whether it has refused a block before any work was queued, which ends with the release of one.
  bool refused_in_time() const { return refused_in_time_; }

  /// Throws what one of them has raised that is no mere lack of memory, such as KeyboardInterrupt.
  void rethrow() {
    if (interruption_) throw nb::python_error(std::move(*interruption_));
  }

 private:
  /// Returns the address that the function does, or null.
  template <class Function>
  void* call(const Function& function) {
    return even_in_a_daemon([&] {
      const PyGILState_STATE state = PyGILState_Ensure();
      PyObject* const result = function();
      void* const block = result != nullptr && result != Py_None ? PyLong_AsVoidPtr(result) : nullptr;
      Py_XDECREF(result);
      if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0)
        interruption_.emplace();
      PyErr_Clear();
      PyGILState_Release(state);
      return block;
    });
  }

  nb::handle allocate_;
  nb::handle release_;
  bool has_released_ = false;
  bool refused_in_time_ = false;
  std::optional<nb::python_error> interruption_;
};

/// Returns routine(*arguments, **keywords). An error for a lack of room that has changed nothing gets the
/// attribute `changed_nothing`. `info` has room for `count` statuses, which may be none.
nb::object on_stream(nb::handle routine, const nb::tuple& arguments, const nb::dict& keywords, Address stream,
                     nb::handle allocate, nb::handle release, Address info, std::size_t count, bool waits) {
  PythonAllocator memory(allocate, release);
  StreamOptions options{.info = {pointer_at<Index*>(info), count}, .waits = waits};
  if (!allocate.is_none()) options.allocator = memory.allocator();
  auto scope = std::make_unique<OnStream>(pointer_at<Stream>(stream), std::move(options));
  PyObject* const result =
      even_in_a_daemon([&] { return PyObject_Call(routine.ptr(), arguments.ptr(), keywords.ptr()); });
  nb::object returned = nb::steal(result);
  std::optional<nb::python_error> raised;
  if (result == nullptr) raised.emplace();
  {
    // It may wait for a lock whose holder is in an allocator, and so needs the GIL.
    const GilReleased released;
    scope.reset();
  }
  memory.rethrow();
  if (raised && memory.refused_in_time()) nb::setattr(raised->value(), "changed_nothing", nb::bool_(true));
  if (raised) throw nb::python_error(std::move(*raised));
  return returned;
}

nb::dlpack::dtype type_of(Word name) {
  if (name == "float32") return nb::dtype<float>();
  if (name == "float64") return nb::dtype<double>();
  if (name == "complex64") return nb::dtype<std::complex<float>>();
  if (name == "complex128") return nb::dtype<std::complex<double>>();
  if (name == "int64") return nb::dtype<Index>();
  refuse("type", "is none that a routine takes");
}

void make_view(View* view, Address address, Word type, std::optional<Index> count, Index rows,
               std::optional<Index> cols, Index ld, bool is_row_major, Index stride) {
  new (view) View{.data = pointer_at<void*>(address),
                  .type = type_of(type),
                  .count = count,
                  .rows = rows,
                  .cols = cols,
                  .ld = ld,
                  .layout = is_row_major ? Layout::row_major : Layout::column_major,
                  .stride = stride};
}

}  // namespace

void define_streams(nb::module_& core) {
  using namespace nb::literals;
  core.attr("has_cuda") = TEGULA_WITH_CUDA != 0;
  nb::class_<View>(core, "View")
      .def("__init__", make_view, "address"_a, "type"_a, "count"_a.none(), "rows"_a, "cols"_a.none(), "ld"_a,
           "is_row_major"_a, "stride"_a);
  core.def("on_stream", on_stream, "routine"_a, "arguments"_a, "keywords"_a, "stream"_a, "allocate"_a.none(),
           "release"_a.none(), "info"_a, "count"_a, "waits"_a);
  core.def(
      "failure_of",
      [](Word outcome, Index column, Index offset) {
        return failure_of({to_outcome(outcome), column, offset});
      },
      "outcome"_a, "column"_a, "offset"_a);
}

}  // namespace tegula::python
