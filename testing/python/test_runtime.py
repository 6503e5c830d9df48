"""Options, reports, threads and the process's end."""

import dataclasses
import importlib.metadata
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tegula
from support import assert_close, definite, general, run_python, shuffled
from tegula import lapack


def test_the_library_has_the_version_of_the_package():
    assert tegula.__version__ == importlib.metadata.version("tegula")


def test_options_reach_the_machine(configure):
    configure(tile=16, backend="opencl", cpus=1, gpus=0, scheduler="eager", deterministic=True)
    assert (tegula.options().backend, tegula.machine().backend) == ("opencl", "")
    options, machine = tegula.options(), tegula.machine()
    assert (options.tile, options.cpus, options.gpus, options.deterministic) == (16, 1, 0, True)
    assert (machine.cpus, machine.devices, machine.scheduler, machine.joined) == (1, [], "eager", False)
    assert machine.why_no_gpu
    assert machine.starpu_version.startswith("1.4")


@pytest.mark.parametrize("name", ["placement", "priorities", "shortcuts", "history_models"])
@pytest.mark.parametrize("value", [False, True])
def test_each_switch_reaches_its_own_option(configure, name, value):
    expected = dataclasses.replace(tegula.options(), **{name: value})
    configure(**{name: value})
    assert tegula.options() == expected


def test_each_gpu_has_the_streams_of_the_options(configure):
    configure(streams=2, profile="none")
    options, machine = tegula.options(), tegula.machine()
    assert (options.streams, options.profile, machine.profile) == (2, "none", "")
    assert all(device.streams == 2 and isinstance(device.near_cpus, str) for device in machine.devices)


def test_a_profile_that_cannot_serve_is_named(configure, tmp_path):
    path = tmp_path / "profile"
    path.write_text("no profile")
    configure(profile=path)
    assert tegula.options().profile == str(path)
    machine = tegula.machine()
    assert machine.profile == ""
    assert str(path) in machine.why_no_profile


def test_bytes_cross_only_with_a_gpu(rng, configure):
    has_gpu = bool(tegula.machine().devices)
    configure(tile=16, cpus=0 if has_gpu else None)
    tegula.reset_statistics()
    tegula.cholesky(definite(rng, "float64", 40))
    totals = tegula.statistics()
    assert (totals.bytes_to_gpus > 0, totals.bytes_from_gpus > 0) == (has_gpu, has_gpu)
    assert totals.bytes_between_gpus == 0 or len(tegula.machine().devices) > 1


@pytest.mark.parametrize(
    ("error", "options"),
    [
        (ValueError, {"tile": 0}),
        (ValueError, {"devices": (0, 0)}),
        (ValueError, {"gpu_memory_mib": -1}),
        (ValueError, {"streams": 0}),
        (TypeError, {"placement": "off"}),
        (TypeError, {"profile": 1}),
        (TypeError, {"cpus": "all"}),
        (TypeError, {"tile": 1.5}),
    ],
)
def test_an_illegal_option_is_named_and_changes_nothing(error, options):
    before = tegula.options()
    with pytest.raises(error, match=f"argument '{next(iter(options))}'"):
        tegula.configure(**options)
    assert tegula.options() == before


def test_statistics_and_the_trace_count_the_same_tasks(rng, configure, tmp_path):
    configure(tile=16, trace=tmp_path / "trace.json")
    tegula.start()
    tegula.reset_statistics()
    tegula.eigh(definite(rng, "float64", 40))
    totals = tegula.statistics()
    assert totals.finished_flops == pytest.approx(totals.submitted_flops)
    assert totals.finished_flops > 40**3
    assert next(iter(totals.stages)) == "prepare"
    tegula.release_memory()
    tegula.shutdown()
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert sum(event.get("cat") == "task" for event in events) == sum(totals.tasks.values()) > 0
    tegula.reset_statistics()
    assert tegula.statistics().tasks == {}


@pytest.mark.parametrize(("name", "mark"), [("trace.dot", "digraph"), ("trace.html", "<html")])
def test_the_suffix_chooses_the_kind_of_trace(rng, configure, tmp_path, name, mark):
    configure(tile=16, trace=tmp_path / name)
    tegula.cholesky(definite(rng, "float64", 40))
    tegula.shutdown()
    assert mark in (tmp_path / name).read_text()


def test_other_threads_run_during_a_call(rng, configure):
    configure(tile=32)
    a, c = general(rng, "float64", 800, 800), np.zeros((800, 800))
    tegula.reset_statistics()
    call = threading.Thread(target=lapack.gemm, args=("none", "none", 1, a, a, 0, c))
    seen = set()
    call.start()
    while call.is_alive():
        seen.add(tegula.statistics().finished_flops)
    # With the GIL held, there would be the totals before and after, and at most one read as the call began.
    assert len(seen) > 3
    assert_close(c, a @ a)


def test_threads_solve_at_once(rng):
    systems = [(shuffled(rng, "float64", n), general(rng, "float64", n)) for n in (20, 280, 50, 300) * 2]
    with ThreadPoolExecutor(4) as pool:
        solutions = list(pool.map(lambda system: tegula.solve(*system), systems))
    for (a, b), x in zip(systems, solutions, strict=True):
        assert_close(a @ x, b)


def test_lack_of_memory_is_a_memory_error():
    output = run_python("""
import pickle, resource, numpy, tegula
tegula.configure(gpus=0, cpus=1)
tegula.start()
a, w = numpy.empty((8192, 8192)), numpy.empty(8192)
with open("/proc/self/statm") as sizes:
    limit = int(sizes.read().split()[0]) * resource.getpagesize() + a.nbytes // 2
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
try:
    tegula.lapack.heevd("lower", a, w)
except MemoryError as error:
    error = pickle.loads(pickle.dumps(error))
    print(type(error).__name__, error.bytes > 0, error.device)
""")
    assert output == "OutOfMemory True None\n"


def test_a_program_forks_and_ends_without_a_word():
    output = run_python("""
import os, sys, warnings, numpy, tegula
warnings.filterwarnings("ignore", "This process", DeprecationWarning)
a = 4 * numpy.eye(300)
print(tegula.cholesky(a).max(), flush=True)
if os.fork() == 0:
    print(tegula.inv(a).max())
else:
    print(os.wait()[1], [name for name in ("torch", "cupy", "scipy") if name in sys.modules])
""")
    assert output == "2.0\n0.25\n0 []\n"
