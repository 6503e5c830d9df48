"""Living in a program that is interrupted, forks, ends, or captures CUDA graphs."""

import pytest

from support import run_python

LONG_CALL = """
import os, signal, threading, time, numpy, tegula
n, patience = (16000, 1) if tegula.machine().backend == "cuda" else (3000, 3)
a = numpy.random.default_rng(1).standard_normal((n, n))
tegula.reset_statistics()

def send():
    global sent
    while not tegula.statistics().tasks:
        time.sleep(0.001)
    sent = time.monotonic()
    os.kill(os.getpid(), signal.SIGINT)

threading.Thread(target=send).start()
"""


@pytest.mark.parametrize("call", ["eigh(a)", "svd(a)"])
def test_ctrl_c_ends_a_long_call_and_the_next_one_works(call):
    output = run_python(f"""{LONG_CALL}
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    tegula.{call}
except KeyboardInterrupt:
    print(time.monotonic() - sent < patience)
print(tegula.cholesky(4 * numpy.eye(300)).max())
""")
    assert output == "True\n2.0\n"


def test_a_handler_that_does_not_raise_leaves_the_call_alone():
    output = run_python(f"""{LONG_CALL}
signal.signal(signal.SIGINT, lambda *_: print("handled"))
c = numpy.empty_like(a)
tegula.lapack.gemm("none", "none", 1, a, a, 0, c)
print(numpy.allclose(c[-1], a[-1] @ a))
""")
    assert output == "handled\nTrue\n"


@pytest.mark.parametrize("n", [3, 200, 700])
def test_a_program_ends_with_its_own_status_while_daemon_threads_are_in_calls(n):
    program = f"""
import sys, threading, time, numpy, tegula
a = numpy.random.default_rng(1).standard_normal(({n}, {n}))
has_solved = threading.Event()

def work():
    while True:
        tegula.eigh(a)
        tegula.machine()
        has_solved.set()

class Slow:
    def __del__(self, sleep=time.sleep):  # gives the threads time to ask for the GIL while Python ends
        sleep(0.3)

sys.modules["slow"] = Slow()
for _ in range(2):
    threading.Thread(target=work, daemon=True).start()
has_solved.wait()
sys.exit(3)
"""
    assert run_python(program, 3) == ""


def test_no_call_imports_a_module_which_the_child_of_a_fork_would_wait_for():
    output = run_python("""
import sys, numpy, tegula
a, before = 4 * numpy.eye(3), set(sys.modules)
for function in (tegula.inv, tegula.cholesky, tegula.eigh, tegula.qr, tegula.svd, tegula.lu_factor):
    function(a)
for function in (tegula.solve, tegula.lstsq):
    function(a.copy(), a.copy(), overwrite_a=True)
try:
    tegula.cholesky(-a)
except tegula.LinAlgError:
    tegula.machine()
    print(sorted(set(sys.modules) - before))
""")
    assert output == "[]\n"


@pytest.mark.parametrize("delay", [0, 0.002, 0.02])
def test_a_fork_during_the_first_call_of_another_thread_gives_a_child_that_solves(delay):
    output = run_python(f"""
import os, signal, threading, time, warnings, numpy, tegula
warnings.filterwarnings("ignore", "This process", DeprecationWarning)
a = 4 * numpy.eye(300)
first = threading.Thread(target=tegula.cholesky, args=(a,))
first.start()
time.sleep({delay})
if os.fork() == 0:
    signal.alarm(30)
    os._exit(int(tegula.cholesky(a).max()))
print(os.waitstatus_to_exitcode(os.wait()[1]))
""")
    assert output == "2\n"


@pytest.mark.usefixtures("torch_on_gpu")
def test_another_thread_may_capture_a_cuda_graph_during_the_first_call_and_later_ones():
    output = run_python("""
import threading, torch, tegula
n = 3000
a = torch.ones(n, n, dtype=torch.float64, device="cuda") + 3 * torch.eye(n, device="cuda")
on_host, x, results = a.cpu().numpy(), torch.zeros(4, device="cuda"), []

def solve():
    results.extend([tegula.cholesky(a), tegula.eigvalsh(a), tegula.solve(a, a[0]), tegula.cholesky(on_host)])

for _ in range(2):
    graph, thread = torch.cuda.CUDAGraph(), threading.Thread(target=solve)
    with torch.cuda.graph(graph):
        x += 1
        thread.start()
        thread.join()
        x += 1
    graph.replay()
u, w, e, host_u = results[4:]
print(x.tolist(), u[0, 0].item(), round(w[-1].item()), round(e[0].item()), host_u[0, -1])
""")
    assert output == "[4.0, 4.0, 4.0, 4.0] 2.0 3003 1 0.5\n"
