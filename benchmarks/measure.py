"""Measure simlab's speed and memory.

    python benchmarks/measure.py [PART ...] [--nki TABLE] [--nki-binary TABLE]

The parts are ratios, start, large, blocks, exact and slow, which run by default; and billion,
which needs 15 GB of disk. Run it on an idle machine.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import baselines
import workloads
from timing import WORKERS, process_seconds, run_seconds, seconds_of, simlab_rate

import simlab
from simlab.runner import plan

REPEATS = 3


def baseline_rate(baseline):
    """On as many cores as simlab has."""
    with ProcessPoolExecutor(WORKERS, get_context("spawn")) as pool:
        rates, means = zip(*pool.map(baselines.rate, [baseline] * WORKERS), strict=True)
    return sum(rates), means[0]


def ratios():
    for baseline in baselines.BATCHES:
        spec = getattr(workloads, baseline.__name__.removesuffix("_in_sklearn").upper())
        theirs, ours = [], []
        for _ in range(REPEATS):
            rate, means = baseline_rate(baseline)
            theirs.append(rate)
            ours.append(simlab_rate(spec, spec["trials"]))
        each = sorted(a / b for a, b in zip(ours, theirs, strict=True))
        print(
            f"{baseline.__name__}: {statistics.median(ours):,.0f} against "
            f"{statistics.median(theirs):,.0f} trials/s, {statistics.median(each):.1f}x "
            f"({each[0]:.1f} to {each[-1]:.1f}); the baseline's mean errors are {means.round(4)}"
        )


def start():
    def command(*arguments, **environment):
        return process_seconds("-m", "simlab", *arguments, **environment)

    print(f"simlab --help: {command('--help'):.2f} s")
    with tempfile.TemporaryDirectory() as cache:
        first, *later = (
            command("run", "obc_vs_histogram", NUMBA_CACHE_DIR=cache) for _ in range(1 + REPEATS)
        )
    print(f"obc_vs_histogram: {first:.1f} s at first, then {statistics.median(later):.1f} s")
    tiny = f"import simlab; simlab.run({workloads.PRIOR_SWEEP}, 's', trials=100)"
    programs = ("import xarray, zarr, numba", tiny)
    turns = [[process_seconds("-c", program) for program in programs] for _ in range(9)]
    imports, study = map(statistics.median, zip(*turns, strict=True))
    print(f"a tiny study: {study:.2f} s, {study / imports:.2f} times its libraries' imports")


def _run_and_summarize(spec):
    run_seconds(workloads.lean(10) | {"model": workloads.PRIOR_SWEEP["model"]})
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "s")
        running = seconds_of(simlab.run, spec, store, workers=WORKERS)
        summarising = seconds_of(simlab.summarize, store, quantiles=())
        size = sum(file.stat().st_size for file in store.rglob("*"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    space = f"{peak / 1e6:,.0f} MB of memory, {size / 1e6:,.0f} MB of disk"
    return f"run {running:.1f} s, summary {summarising:.1f} s, {space}"


def in_a_fresh_process(name, spec):
    # A spawned process would report this one's peak of memory as its own.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        print(f"{name}: {pool.submit(_run_and_summarize, spec).result()}")


def large():
    for trials in (10**7, 10**8):
        in_a_fresh_process(f"{trials:,} trials", workloads.lean(trials))
    for cells in (1000, 10_000):
        in_a_fresh_process(f"{cells:,} cells", workloads.many_cells(cells))
    short = workloads.PRIOR_SWEEP | {"trials": 10**5}
    in_a_fresh_process("10⁵ trials on 4,096 bins", workloads.changed(short, bins=4096))
    in_a_fresh_process("10⁵ trials at n = 20,000", workloads.changed(short, 20_000))


def blocks():
    """A store with as many blocks as a long run on a cluster leaves, but a trial in each."""
    spec, choose = workloads.lean(100_000), plan.choose_layout
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "s")
        with patch.object(plan, "choose_layout", lambda *a: replace(choose(*a), block_shape=(1,))):
            simlab.run(spec, store, workers=WORKERS)
        print(f"status of 100,000 blocks: {process_seconds('-m', 'simlab', 'status', store):.1f} s")
        Path(store, "done/c/0").unlink()
        print(f"resuming, with one to do: {seconds_of(simlab.run, spec, store):.1f} s")


def billion():
    in_a_fresh_process(f"{10**9:,} trials", workloads.lean(10**9))


def exact():
    study = workloads.RESAMPLING | {"estimators": ["resub", "loo"]}
    large = workloads.changed(study, 500, bins=256)
    hughes = {
        "sweep": {"bins": [2**power for power in range(21)], "n": [20, 60, 500]},
        "model": {"kind": "dirichlet", "bins": "$bins"},
        "sample": {"n": "$n", "scheme": "stratified"},
        "rules": ["max_mean_accuracy"],
    }
    cases = {
        "moments, n = 60, 16 bins": (simlab.exact, workloads.changed(study, 60)),
        "joint laws, n = 20, 8 bins": (simlab.exact_joint, workloads.changed(study, bins=8)),
        "moments, n = 500, 256 bins": (simlab.exact, large),
        "the same for obc, full sampling": (
            simlab.exact,
            large | {"rules": ["obc"], "sample": {"n": 500}},
        ),
        "three of Hughes' curves to 2²⁰ bins": (simlab.exact, hughes),
        "every metric of Fig. 5": (simlab.exact, "obc_vs_histogram"),
    }
    for name, (function, spec) in cases.items():
        print(
            f"{name}: {statistics.median(seconds_of(function, spec) for _ in range(REPEATS)):.3f} s"
        )
    one_core, _ = baselines.rate(baselines.prior_sweep)
    print(f"a hundredth of the one-core baseline's time for 10⁷ trials: {1e5 / one_core:.3f} s")


def slow():
    from simlab.extending import SimpleEstimator

    class Sleepy(SimpleEstimator):
        def estimate_one(self, *_):
            time.sleep(1)
            return 0.5

    spec = workloads.lean(40) | {"estimators": [Sleepy()]}
    with tempfile.TemporaryDirectory() as folder:
        simlab.run(spec, Path(folder, "s"), workers=WORKERS)
        saved = sorted(f.stat().st_mtime for f in Path(folder, "s/done/c").rglob("*"))
    longest = max(later - earlier for earlier, later in pairwise(saved))
    print(f"trials of a second each: at most {longest:.1f} s between saves")


def main():
    parts = {part.__name__: part for part in (ratios, start, large, blocks, exact, slow, billion)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(parts)[:-1])
    parser.add_argument("--nki", help="also run nki.py on this table")
    parser.add_argument("--nki-binary", help="also run cod.py on this table")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"unknown part {unknown.pop()}; choose from {', '.join(parts)}")
    sys.stdout.reconfigure(line_buffering=True)
    for name in arguments.parts:
        print(f"\n{name}")
        parts[name]()
    for script, table in (("nki.py", arguments.nki), ("cod.py", arguments.nki_binary)):
        if table:
            print(f"\n{script}")
            subprocess.run([sys.executable, Path(__file__).with_name(script), table], check=True)


if __name__ == "__main__":
    main()
