#include "src/bindings/python/gil.hpp"

#include <sys/syscall.h>
#include <unistd.h>

namespace tegula::python {

namespace nb = nanobind;

void sleep_for_ever() {
  for (;;) pause();
}

nb::object call_python(const char* module, const char* name, const nb::tuple& arguments) {
  // Python's own functions, so that no destructor runs between the thread's end and its sleep.
  PyObject* const result = even_in_a_daemon([&]() -> PyObject* {
    PyObject* const found = PyImport_ImportModule(module);
    PyObject* const function = found != nullptr ? PyObject_GetAttrString(found, name) : nullptr;
    PyObject* const returned = function != nullptr ? PyObject_CallObject(function, arguments.ptr()) : nullptr;
    Py_XDECREF(function);
    Py_XDECREF(found);
    return returned;
  });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

GilReleased::~GilReleased() {
  even_in_a_daemon([&] { PyEval_RestoreThread(thread_); });
}

std::optional<nb::python_error> GilReleased::handle_signals() {
  std::optional<nb::python_error> raised;
  if (syscall(SYS_gettid) != getpid()) return raised;  // Python handles signals only in its main thread
  PyEval_RestoreThread(thread_);
  if (PyErr_CheckSignals() != 0) raised.emplace();
  thread_ = PyEval_SaveThread();
  return raised;
}

}  // namespace tegula::python
