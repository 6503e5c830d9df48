// The extension: the runtime's functions, and what the library's exceptions become.
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "src/bindings/python/entrywise.hpp"
#include "src/bindings/python/gil.hpp"
#include "src/bindings/python/jax_handlers.hpp"
#include "src/bindings/python/routines.hpp"
#include "src/bindings/python/streams.hpp"
#include "tegula/tegula.hpp"

namespace tegula::python {
namespace {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<GilReleased>;

template <class... Details>
void set_error(const char* name, const Details&... details) {
  const nb::object error = call_python("tegula._errors", name, nb::make_tuple(details...));
  PyErr_SetObject(error.type().ptr(), error.ptr());
}

/// nanobind makes a RuntimeError of any other Error.
void translate(const std::exception_ptr& exception, void*) {
  try {
    std::rethrow_exception(exception);
  } catch (const InvalidArgument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const OutOfMemory& error) {
    set_error("OutOfMemory", error.what(), error.bytes(), error.device());
  } catch (const DeviceError& error) {
    set_error("DeviceError", error.what());
  }
}

/// The runtime's functions wait for its lock, which another thread may hold.
template <class Result>
Result without_gil(Result (&function)()) {
  const GilReleased release;
  return function();
}

/// Calls visit(name, field) for each option.
template <class Visit>
void for_each_field(Options& options, const Visit& visit) {
  visit("tile", options.tile);
  visit("backend", options.backend);
  visit("cpus", options.cpus);
  visit("gpus", options.gpus);
  visit("devices", options.devices);
  visit("gpu_memory_mib", options.gpu_memory_mib);
  visit("streams", options.streams);
  visit("scheduler", options.scheduler);
  visit("trace", options.trace);
  visit("verbose", options.verbose);
  visit("deterministic", options.deterministic);
  visit("profile", options.profile);
  visit("placement", options.placement);
  visit("priorities", options.priorities);
  visit("shortcuts", options.shortcuts);
  visit("history_models", options.history_models);
}

void set_options(const nb::kwargs& given) {
  Options chosen;
  for_each_field(chosen, [&](const char* name, auto& field) {
    const nb::object value = given[name];
    if (value.is_none() || nb::try_cast(value, field)) return;
    throw nb::type_error(
        (std::string("argument '") + name + "' cannot be " + nb::repr(value).c_str()).c_str());
  });
  const GilReleased release;
  configure(chosen);
}

nb::dict get_options() {
  Options found = without_gil(options);
  nb::dict fields;
  for_each_field(found, [&](const char* name, const auto& field) { fields[name] = field; });
  return fields;
}

nb::dict get_machine() {
  const Machine found = without_gil(machine);
  nb::list devices;
  for (const Device& device : found.devices) {
    devices.append(nb::make_tuple(device.id, device.name, device.total_bytes, device.free_bytes,
                                  device.streams, device.near_cpus, device.has_double));
  }
  nb::dict fields;
  fields["cpus"] = found.cpus;
  fields["devices"] = devices;
  fields["backend"] = found.backend;
  fields["why_no_gpu"] = found.why_no_gpu;
  fields["scheduler"] = found.scheduler;
  fields["joined"] = found.joined;
  fields["starpu_version"] = found.starpu_version;
  fields["cuda_version"] = found.cuda_version;
  fields["clblast_version"] = found.clblast_version;
  fields["profile"] = found.profile;
  fields["why_no_profile"] = found.why_no_profile;
  return fields;
}

nb::dict get_statistics() {
  const Statistics totals = without_gil(statistics);
  nb::dict stages;
  for (const StageTime& stage : totals.stages) stages[stage.name.c_str()] = stage.seconds;
  nb::dict fields;
  fields["tasks"] = totals.tasks;
  fields["submitted_flops"] = totals.submitted_flops;
  fields["finished_flops"] = totals.finished_flops;
  fields["gpu_bytes"] = totals.gpu_bytes;
  fields["peak_gpu_bytes"] = totals.peak_gpu_bytes;
  fields["stages"] = stages;
  fields["bytes_to_gpus"] = totals.bytes_to_gpus;
  fields["bytes_from_gpus"] = totals.bytes_from_gpus;
  fields["bytes_between_gpus"] = totals.bytes_between_gpus;
  return fields;
}

void define_runtime(nb::module_& m) {
  m.def("set_options", set_options);
  m.def("get_options", get_options);
  m.def("get_machine", get_machine);
  m.def("get_statistics", get_statistics);
  m.def("reset_statistics", reset_statistics, WithoutGil(), "Set the totals of statistics() to zero.");
  m.def("start", start, WithoutGil(), "Start the runtime now, rather than in the first call.");
  m.def("release_memory", release_memory, WithoutGil(), "Free the GPU memory that is kept between calls.");
  m.def("shutdown", shutdown, WithoutGil(),
        "Stop the workers and free everything; the next call starts afresh.");
  m.def("version", version);
}

}  // namespace
}  // namespace tegula::python

NB_MODULE(_core, m) {
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(tegula::python::translate);
  tegula::python::define_runtime(m);
  tegula::python::define_routines(m);
  tegula::python::define_entrywise(m);
  tegula::python::define_streams(m);
#ifdef TEGULA_WITH_JAX
  tegula::python::define_jax_handlers(m);
#endif
}
