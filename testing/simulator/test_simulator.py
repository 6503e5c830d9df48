"""The simulator, and through it the placement on several GPUs. Simulated time is the same everywhere."""

import json
import os
import subprocess
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest

NODES = Path(__file__).parents[2] / "src/simulator/nodes"
NVLINK = NODES / "h100-nvlink.json"
PCIE = NODES / "h100-pcie.json"
ONE_SLOW = NODES / "h100-one-slow.json"
WORKSTATION = NODES / "workstation.json"
H100 = {"card": "h100.json"}
VERSION_1 = Path(__file__).parent / "version_1"  # users have such files, so these must never change
N = 16384
MATRIX_BYTES = 8 * N * N
ROUTINES = [
    "gemm",
    "potrf",
    "posv",
    "getrf",
    "gesv",
    "geqrf",
    "gels",
    "hetrd_2stage",
    "heevd",
    "hegvd",
    "gesvd",
]


def run(node, routine, *options, n=N, variables=None):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("TEGULA_", "STARPU_"))
    } | (variables or {})
    command = [os.environ["SIMULATOR"], node, routine, "-n", n, *options]
    return subprocess.run(map(str, command), capture_output=True, text=True, timeout=120, env=environment)


def simulate(node, routine, *options, n=N):
    result = run(node, routine, *options, "--json", n=n)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def described(folder, card=None, **changes):
    """The NVLink node, with these entries of its own and of its card changed."""
    for source, entries in [(NODES / "h100.json", card or {}), (NVLINK, changes)]:
        (folder / source.name).write_text(json.dumps(json.loads(source.read_text()) | entries))
    return folder / NVLINK.name


@pytest.mark.parametrize("where", ["pinned", "device", "cyclic"])
@pytest.mark.parametrize("routine", ROUTINES)
def test_each_routine_runs_from_each_memory(routine, where):
    result = simulate(NVLINK, routine, "--where", where, "--gpus", 3, "--tile", 1024, n=4100)
    assert (result["simulated"], result["gpus"]) == (True, 3)
    assert 0 < result["seconds"] < 10
    assert (result["bytes_to_gpus"] > 4 * 4100**2) == (where == "pinned")


def test_the_one_stage_reduction_has_tasks_for_each_column() -> None:
    result = simulate(NVLINK, "hetrd", "--gpus", 3, "--tile", 64, n=200)
    assert sum(result["tasks"].values()) > 200


def test_a_run_repeats_exactly():
    assert simulate(NVLINK, "getrf", "--gpus", 4) == simulate(NVLINK, "getrf", "--gpus", 4)


def test_one_gpu_takes_the_time_that_its_description_gives(tmp_path):
    node = described(tmp_path, card={"kernels": {"gemm": {"per_flop": 1e-12}}})
    result = simulate(node, "gemm", "--gpus", 1, "--where", "device")
    assert result["seconds"] == pytest.approx(2e-12 * N**3, 0.01)


def test_a_slow_bus_bounds_the_time(tmp_path):
    node = described(tmp_path, pcie_rate=1e9)
    seconds = simulate(node, "getrf", "--gpus", 1, "--where", "pinned")["seconds"]
    assert MATRIX_BYTES / 1e9 < seconds < 3 * MATRIX_BYTES / 1e9


@pytest.mark.parametrize("routine", ["potrf", "getrf"])
def test_four_gpus_share_a_factorization(routine):
    one = simulate(NVLINK, routine, "--gpus", 1, "--where", "device", n=65536)
    four = simulate(NVLINK, routine, "--gpus", 4, "--where", "cyclic", n=65536)
    assert 3 < one["seconds"] / four["seconds"] <= 4.1
    # Each panel reaches three GPUs once. LU's strips reach one of them before, and one block column moves.
    moved = four["bytes_between_gpus"] / (8 * 65536**2)
    assert 1.2 < moved < (1.7 if routine == "potrf" else 1.85)
    assert four["bytes_to_gpus"] + four["bytes_from_gpus"] < 1e7


@pytest.mark.parametrize(("routine", "efficiency"), [("potrf", 0.88), ("getrf", 0.83)])
def test_eight_gpus_with_nvlink_are_efficient(routine: str, efficiency: float) -> None:
    one = simulate(NVLINK, routine, "--gpus", 1, "--where", "device", n=98304)
    eight = simulate(NVLINK, routine, "--where", "cyclic", n=98304)
    assert one["seconds"] / eight["seconds"] >= 8 * efficiency


def test_without_nvlink_eight_gpus_are_no_slower_than_four() -> None:
    four, eight = (simulate(PCIE, "potrf", "--gpus", gpus, n=98304)["seconds"] for gpus in (4, 8))
    assert eight <= four


@pytest.mark.parametrize(
    ("node", "routine", "where", "n"),
    [
        (NVLINK, "gemm", "pinned", 32768),
        (NVLINK, "gemm", "device", N),
        (NVLINK, "gesv", "pinned", 32768),
        (NVLINK, "potrf", "cyclic", N),
        (NVLINK, "heevd", "cyclic", N),
        (PCIE, "gemm", "pinned", 32768),
        (PCIE, "geqrf", "device", N),
        (PCIE, "geqrf", "cyclic", 32768),
    ],
    ids=lambda value: getattr(value, "stem", None),
)
def test_more_gpus_are_no_slower(node: Path, routine: str, where: str, n: int) -> None:
    counts = (2, 4, 6, 8)
    times = [simulate(node, routine, "--where", where, "--gpus", gpus, n=n)["seconds"] for gpus in counts]
    assert all(more < 1.03 * fewer for fewer, more in pairwise(times)), times


def test_a_small_block_cyclic_matrix_has_one_tile_for_each_block() -> None:
    assert sum(simulate(NVLINK, "potrf", n=4096)["tasks"].values()) == 4


def test_the_secular_equations_run_beside_the_chase_and_the_merges(tmp_path: Path) -> None:
    file = tmp_path / "run.json"
    simulate(NVLINK, "heevd", "--where", "device", "--trace", file)
    events = [event for event in json.loads(file.read_text())["traceEvents"] if event.get("cat") == "task"]

    def spans(name: str) -> list[tuple[float, float]]:
        return sorted((event["ts"], event["ts"] + event["dur"]) for event in events if event["name"] == name)

    first_half, _, root = spans("divide_and_conquer")
    assert first_half[1] < spans("chase_bulges")[-1][1]
    assert spans("merge_vectors")[0][0] < root[1]


def gpus_used(result: dict) -> int:
    return sum(count > 0 for worker, count in result["tasks"].items() if worker.startswith("cuda"))


@pytest.mark.parametrize(("routine", "n"), [("potrf", 8192), ("getrf", 4096), ("heevd", 6144)])
def test_a_small_call_takes_one_gpu_of_eight_and_is_as_fast(routine: str, n: int) -> None:
    one, eight = (simulate(NVLINK, routine, "--gpus", gpus, "--where", "device", n=n) for gpus in (1, 8))
    assert (gpus_used(eight), eight["bytes_between_gpus"]) == (1, 0)
    assert eight["seconds"] == pytest.approx(one["seconds"], 0.01)


def test_without_nvlink_a_call_takes_fewer_gpus_unless_it_needs_their_memory() -> None:
    problem = ["potrf", "--where", "pinned"]
    assert gpus_used(simulate(NVLINK, *problem, n=32768)) == 8
    assert gpus_used(simulate(PCIE, *problem, n=32768)) == 2
    assert gpus_used(simulate(PCIE, "getrf", "--where", "device", n=98304)) == 4
    assert gpus_used(simulate(PCIE, *problem, "--gpu-memory", 2800, n=32768)) == 6


@pytest.mark.parametrize("where", ["cyclic", "pinned"])
def test_hetrd_takes_one_gpu_that_has_room_for_its_copy_alone(where: str) -> None:
    one = simulate(NVLINK, "hetrd", "--gpus", 1, "--where", "device", n=12288)
    spread = simulate(NVLINK, "hetrd", "--gpus", 4, "--where", where, "--gpu-memory", 1950, n=12288)
    assert gpus_used(spread) == 1
    assert spread["seconds"] < 1.05 * one["seconds"]


@pytest.mark.parametrize("routine", ["potrf", "getrf"])
def test_a_block_cyclic_matrix_may_take_most_of_each_gpu(routine):
    problem = [NVLINK, routine, "--gpus", 4, "--where", "cyclic", "--tile", 1024]
    crowded = simulate(*problem, "--card-memory", 12, n=65536)
    assert crowded["seconds"] < 1.05 * simulate(*problem, n=65536)["seconds"]


def test_each_tile_leaves_the_host_once():
    result = simulate(NVLINK, "potrf", "--gpus", 4, "--where", "pinned", "--tile", 1024)
    assert result["bytes_to_gpus"] < 0.6 * MATRIX_BYTES


@pytest.mark.parametrize(("routine", "matrices"), [("gemm", 3), ("heevd", 1)])
def test_a_tile_that_several_gpus_read_leaves_the_host_once(routine: str, matrices: int) -> None:
    result = simulate(NVLINK, routine, "--where", "pinned")
    assert result["bytes_to_gpus"] < 1.01 * matrices * MATRIX_BYTES


def test_a_patch_of_a_product_takes_only_its_own_part_of_the_factors() -> None:
    result = simulate(NVLINK, "gemm", "--where", "pinned", "--gpus", 4)
    assert result["bytes_between_gpus"] == pytest.approx(2 * MATRIX_BYTES, 0.01)  # in turn, 6


def test_all_gpus_pass_tiles_on(tmp_path):
    file = tmp_path / "run.json"
    options = ["--gpus", 8, "--where", "cyclic", "--block", 1024, "--no-shortcuts", "--trace", file]
    simulate(PCIE, "gemm", *options, n=8192)
    sent = Counter()
    for route in json.loads(file.read_text())["otherData"]["spans"][-1]["routes"]:
        sent[route["from"]] += route["bytes"]
    assert max(sent.values()) < 0.4 * sent.total()  # if each took the first holder, 7/8


def test_nvlink_is_faster_than_pcie():
    nvlink, pcie = (simulate(node, "getrf", "--where", "cyclic")["seconds"] for node in (NVLINK, PCIE))
    assert nvlink < 0.9 * pcie


@pytest.mark.parametrize("routine", ["potrf", "getrf"])
def test_a_matrix_larger_than_all_gpus_passes_through(routine):
    result = simulate(NVLINK, routine, "--gpus", 2, "--where", "pinned", "--gpu-memory", 384)
    assert result["gpu_extra_bytes"] <= 2 * 384 * 2**20
    assert result["bytes_to_gpus"] > MATRIX_BYTES / 2


@pytest.mark.parametrize("routine", ["getrf", "gesv"])
@pytest.mark.parametrize("options", [["--gpus", 8], ["--gpus", 2, "--no-placement"]], ids=str)
def test_gpus_with_room_for_one_task_do_not_wait_for_each_other(routine, options):
    problem = [NVLINK, routine, "--where", "pinned", "--tile", 512, *options]
    assert "needed for one task" in run(*problem, "--gpu-memory", 68, n=6000).stderr
    result = simulate(*problem, "--gpu-memory", 69, n=6000)
    assert result["gpu_extra_bytes"] <= result["gpus"] * 69 * 2**20


@pytest.mark.parametrize(("routine", "n"), [("potrf", 65536), ("getrf", 98304)])
def test_a_gpu_at_half_speed_gives_up_tiles(routine: str, n: int) -> None:
    one = simulate(NVLINK, routine, "--where", "pinned", "--gpus", 1, "--card-memory", 1024, n=n)
    four = simulate(ONE_SLOW, routine, "--where", "pinned", n=n)
    assert one["seconds"] / four["seconds"] >= 0.85 * 3.5


@pytest.mark.parametrize("where", ["pinned", "cyclic"])
@pytest.mark.parametrize("routine", ["potrf", "getrf"])
def test_among_equal_gpus_no_tile_moves_and_no_core_works(routine: str, where: str) -> None:
    problem = [NVLINK, routine, "--where", where, "--gpus", 4, "--tile", 2048]
    fixed = simulate(*problem, "--scheduler", "dmdas", "--cpus", 0, n=40960)
    assert simulate(*problem, n=40960)["tasks"] == fixed["tasks"]


@pytest.mark.parametrize("cap", [3000, 1200])
def test_tiles_move_within_a_cap(cap: int) -> None:
    result = simulate(ONE_SLOW, "potrf", "--where", "pinned", "--tile", 2048, "--gpu-memory", cap, n=40960)
    assert result["tasks"]["cuda3"] < 0.9 * result["tasks"]["cuda1"]
    assert result["gpu_extra_bytes"] <= cap * 2**20


def test_a_deterministic_call_keeps_its_tiles_in_place_and_off_the_cores() -> None:
    def tasks(node: Path, *options: object) -> object:
        problem = [node, "potrf", "--where", "pinned", "--json", *options]
        return json.loads(run(*problem, n=40960, variables={"TEGULA_DETERMINISTIC": "1"}).stdout)["tasks"]

    assert tasks(ONE_SLOW) == tasks(NVLINK, "--gpus", 4)
    assert tasks(WORKSTATION) == tasks(WORKSTATION, "--cpus", 0)


def test_unlike_cards_get_shares_by_the_speeds_that_they_report(tmp_path: Path) -> None:
    card = json.loads((NODES / "h100.json").read_text())
    slower = card | {rate: card[rate] / 3 for rate in ("double_flops", "memory_rate")}
    (tmp_path / "slower.json").write_text(json.dumps(slower))
    node = described(tmp_path, version=2, gpus=[{"card": "slower.json", "speed": 1 / 3}, H100])
    # Under StarPU's own policies nothing moves during the run.
    tasks = simulate(node, "potrf", "--where", "pinned", "--scheduler", "dmdas", n=40960)["tasks"]
    assert 2.3 < tasks["cuda1"] / tasks["cuda0"] < 3.3


@pytest.mark.parametrize("routine", ["potrf", "getrf"])
def test_a_gpu_with_little_room_gets_what_fits(tmp_path: Path, routine: str) -> None:
    def beside(gib: float) -> dict[str, Any]:
        node = described(tmp_path, version=2, gpus=[H100 | {"memory_bytes": gib * 2**30}, H100])
        return simulate(
            node, routine, "--where", "pinned", "--tile", 1024 + 1024 * (routine == "potrf"), n=40960
        )

    full, crowded = beside(0.6), beside(2.5 if routine == "potrf" else 5)
    assert full["tasks"].get("cuda0", 0) == 0
    assert 0 < crowded["tasks"]["cuda0"] < 0.6 * crowded["tasks"]["cuda1"]
    assert crowded["seconds"] < 0.9 * full["seconds"]


@pytest.mark.parametrize("core_speed", [1, 0.4])
@pytest.mark.parametrize(("routine", "flops"), [("potrf", 1 / 3), ("getrf", 2 / 3)])
def test_cores_take_products_beside_a_weak_card(
    tmp_path: Path, routine: str, flops: float, core_speed: float
) -> None:
    """A quarter of the workstation, which needs far fewer tasks. The cores may be slower than expected."""
    card_rate, cores = 1.3e12 / 4, 16
    card = json.loads((NODES / "weak-fp64.json").read_text()) | {"double_flops": card_rate}
    node = described(
        tmp_path, card=card, version=2, gpus=1, cpus=cores, core_speed=core_speed, pcie_rate=25e9
    )
    result = simulate(node, routine, "--where", "pinned")
    assert flops * N**3 / result["seconds"] >= 0.75 * (card_rate + cores * core_speed * 30e9)
    assert result["bytes_to_gpus"] < 1.05 * MATRIX_BYTES


@pytest.mark.parametrize(
    ("options", "cores_work"),
    [
        (["--no-priorities"], True),
        (["--no-shortcuts"], True),
        (["--scheduler", "dmdas"], False),
        (["--cpus", 0], False),
    ],
    ids=str,
)
def test_the_switches_work_beside_a_weak_card(options: list[object], cores_work: bool) -> None:
    result = simulate(WORKSTATION, "potrf", "--where", "pinned", "--tile", 1024, *options, n=20480)
    assert (result["tasks"].get("cpu", 0) > 0) == cores_work
    assert result["seconds"] < 1.05 * 20480**3 / 3 / 1.3e12


def test_without_placement_the_first_gpu_does_not_win_every_tie():
    options = ["getrf", "--gpus", 8, "--no-placement"]
    plain = simulate(NVLINK, *options, "--scheduler", "dmdas", n=28672)
    assert simulate(NVLINK, *options, n=28672)["seconds"] < 0.85 * plain["seconds"]


def test_a_policy_may_count_the_time_to_send_results_home():
    variables = {"STARPU_EXPECTED_TRANSFER_TIME_WRITEBACK": "1"}
    result = run(NVLINK, "gemm", "--gpus", 8, "--no-placement", variables=variables)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("policy", ["dmdas", "dmdar", "lws", "prio"])
def test_the_default_policy_is_no_slower_than(policy):
    options = ["getrf", "--gpus", 4, "--where", "cyclic"]
    other = simulate(NVLINK, *options, "--scheduler", policy, n=32768)
    assert other["scheduler"] == policy
    assert simulate(NVLINK, *options, n=32768)["seconds"] <= 1.03 * other["seconds"]


def test_a_trace_says_that_it_is_simulated(tmp_path):
    file = tmp_path / "run.json"
    result = simulate(NVLINK, "potrf", "--gpus", 4, "--tile", 1024, "--trace", file)
    trace = json.loads(file.read_text())
    assert trace["otherData"]["simulated"]
    planning = json.loads(NVLINK.read_text())["planning_seconds"] * sum(result["tasks"].values())
    assert trace["otherData"]["spans"][-1]["makespan"] + planning == pytest.approx(result["seconds"], 0.04)
    tasks = Counter(event["pid"] for event in trace["traceEvents"] if event.get("cat") == "task")
    assert sorted(tasks.values()) == sorted(result["tasks"].values())
    assert len(tasks) == 4
    assert min(tasks.values()) >= 0.15 * tasks.total()


def test_a_node_and_a_card_of_version_1_are_read() -> None:
    result = simulate(VERSION_1 / "node.json", "gemm", "--gpus", 1, "--where", "device")
    per_flop = json.loads((VERSION_1 / "card.json").read_text())["kernels"]["gemm"]["per_flop"]
    assert result["seconds"] == pytest.approx(per_flop * 2 * N**3, 0.1)


def test_each_card_of_a_list_has_its_own_speed_and_memory(tmp_path: Path) -> None:
    cards = [H100 | {"count": 2}, H100 | {"speed": 0.5}, H100 | {"memory_bytes": 2**30}]
    node = described(tmp_path, version=2, gpus=cards)
    problem = [node, "gemm", "--where", "device", "--devices"]
    usual, slow = (simulate(*problem, device)["seconds"] for device in (1, 2))
    assert slow == pytest.approx(2 * usual, 0.02)
    assert "memory" in run(*problem, 3).stderr


def test_the_installed_simulator_runs_and_knows_its_nodes(tmp_path: Path) -> None:
    install = [os.environ["CMAKE"], "--install", os.environ["BUILD_DIR"], "--component", "simulator"]
    subprocess.run([*install, "--prefix", tmp_path / "first"], check=True, capture_output=True)
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    # The library's own StarPU, which has the same name, must not be taken for the simulator's.
    environment = {"LD_LIBRARY_PATH": f"{os.environ['BUILD_DIR']}/lib"}
    command = [next(prefix.rglob("tegula-simulate")), "h100-nvlink", "potrf", "-n", str(N), "--json"]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment)
    assert json.loads(output) == simulate(NVLINK, "potrf")


def fields(value: object, path: str = "") -> set[tuple[str, type]]:
    """The path and the type of each value in a JSON document, where all numbers are of one type."""
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    return {(path, float if type(value) is int else type(value))}


def test_a_trace_has_every_field_of_version_1(tmp_path: Path) -> None:
    file = tmp_path / "trace.json"
    options = ["--gpus", 2, "--tile", 1024, "--where", "pinned", "--trace", file]
    simulate(VERSION_1 / "node.json", "potrf", *options, n=2048)
    old, new = (json.loads(each.read_text()) for each in (VERSION_1 / "trace.json", file))
    assert new["otherData"]["version"] == old["otherData"]["version"]
    assert fields(old) - fields(new) == set()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 3}, "'version' is 3"),
        ({"card": {"version": 2}}, "'version' is 2"),
        ({"gpus": []}, "'gpus' lists 0 cards"),
        ({"gpus": [{"card": "h100.json", "count": 9}] * 2}, "'gpus' lists 18 cards"),
        ({"gpus": [{"card": "h100.json", "speed": 0}]}, "'speed' is 0"),
        ({"gpus": [{"card": "h100.json", "sped": 1}]}, "unknown key 'sped'"),
        ({"gpus": [{"card": "h200.json"}]}, "h200.json: No such file"),
        ({"gpus": 17}, "'gpus' is 17, not a number from 1 to 16"),
        ({"gpus": 2.5}, "'gpus' is 2.5, not a whole number"),
        ({"pcie_rate": "fast"}, "'pcie_rate' is \"fast\""),
        ({"card": {"kernels": {"gemm": {"per_flops": 1}}}}, "'gemm' has the unknown term 'per_flops'"),
    ],
)
def test_a_bad_description_is_refused(tmp_path, changes, cause):
    result = run(described(tmp_path, **changes), "potrf")
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert str(tmp_path) in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--gpus", 9], "8 GPUs are available"),
        (["--gpus", 0], "needs a GPU"),
        (["--history-models"], "nothing is measured"),
        (["--scheduler", "lws,prio"], "one scheduler"),
        (["--where", "device", "--card-memory", 1], "memory"),
    ],
)
def test_a_run_that_cannot_be_is_refused(options, cause):
    result = run(NVLINK, "potrf", *options)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_routine_whose_tasks_depend_on_the_entries_is_refused() -> None:
    result = run(NVLINK, "gesv_mixed")
    assert (result.returncode, result.stdout) == (2, "")
    assert "gesv_mixed not in" in result.stderr
