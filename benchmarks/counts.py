"""The `counts` model: its draws against NumPy's, and test points of a few genes among many.

python benchmarks/counts.py
"""

import time
from functools import partial

import numpy as np

from simlab.science.batch import Batch
from simlab.science.numerics.arrays import keep_freed_memory
from simlab.spec.study import prepare

GENES, POINTS = 20_000, 50
RNG = np.random.default_rng(1)
# As in a real table, the means span five orders of magnitude, and the rare genes vary most.
MEANS = RNG.lognormal(4, 2.5, GENES)
DISPERSIONS = (0.1 + 0.5 / (1 + MEANS)) * RNG.lognormal(0, 0.5, GENES)
SETTINGS = [(MEANS, DISPERSIONS), (50, 0.1), (50, 0.3), (2000, 0.01), (3, 0.3), (0.1, 0.3), (50, 1)]
TTEST = {"kind": "ttest", "features": 10}


def least_seconds(*jobs):
    """Of the processor, for each job. They take turns, and the first turn may compile."""
    times = np.empty((5, len(jobs)))
    for turn, place in np.ndindex(times.shape):
        start = time.process_time()
        jobs[place]()
        times[turn, place] = time.process_time() - start
    return times.min(axis=0)


def cell(means, dispersions, steps=(TTEST,)):
    model = {"kind": "counts", "genes": np.size(means) if np.ndim(means) else GENES}
    model |= {"mean": np.array(means).tolist(), "dispersion": np.array(dispersions).tolist()}
    rule = {"kind": "pipeline", "steps": steps, "base": "dlda"}
    return prepare({"model": model, "sample": {"n": POINTS}, "rules": [rule]}).cells[0]


def draws():
    for means, dispersions in SETTINGS:
        terms = 1 / dispersions, 1 / (1 + dispersions * means), (POINTS, GENES)
        own = partial(cell(means, dispersions).draw, range(1))
        ours, numpys = least_seconds(own, partial(RNG.negative_binomial, *terms)) / POINTS / GENES
        name = "genes of all sorts" if np.ndim(means) else f"mean {means}, dispersion {dispersions}"
        print(f"{1e9 * ours:5.1f} ns a count, {numpys / ours:.1f} times NumPy's speed: {name}")


def true_errors():
    for steps in ([TTEST], ["log_cpm", TTEST], ["min_reads", "log_cpm", TTEST]):
        cells = [cell(MEANS[:genes], DISPERSIONS[:genes], steps) for genes in (200, GENES)]
        batches = [Batch(each, range(1)) for each in cells]
        few, many = least_seconds(
            *(partial(each.truth.confusion, each.trained(0).classifiers) for each in batches)
        )
        print(
            f"10,000 test points take {1e3 * few:.1f} ms with 200 genes, and {1e3 * many:.1f} ms "
            f"with {GENES:,}: {[*steps[:-1], 'ttest']}"
        )


if __name__ == "__main__":
    keep_freed_memory()
    draws()
    true_errors()
