"""How a study is cut into blocks, and which blocks a store still lacks."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simlab.errors import InputError
from simlab.runner.pilot import Pace
from simlab.science.numerics.arrays import Bools
from simlab.spec.study import Study
from simlab.store.layout import Block, Layout, Outputs
from simlab.store.location import Location
from simlab.store.store import Store

_LONGEST_SECONDS = 2.0  # the most work that an interruption costs a worker
_SHORTEST_SECONDS = 0.1  # below this, writing a block costs as much as computing it
_BLOCK_BYTES = 2**24
_BLOCKS_PER_WORKER = 8
_PRECISION_LENGTH = 2**16  # a cell may stop long before the ceiling


class Task(NamedTuple):
    block: Block
    stop: int
    """No trial from here on is wanted."""
    cells: Bools
    """Which of the block's cells are wanted."""
    missing: int
    """Trials to compute."""


def choose_layout(study: Study, cost: Pace, workers: int, length: int) -> Layout:
    """Blocks that are worth a task, save work every few seconds, and keep every worker busy."""
    outputs, trials = Outputs.of(study), max(length, study.experiment.trials)
    share = cost.seconds(len(study.cells), trials) / (_BLOCKS_PER_WORKER * workers)
    seconds = min(max(share, _SHORTEST_SECONDS), _LONGEST_SECONDS)
    most_trials = max(1, _BLOCK_BYTES // outputs.bytes_per_trial)
    if study.experiment.precision:
        most_trials = min(most_trials, _PRECISION_LENGTH)
    block_length = _even_part(trials, min(most_trials, seconds / cost.per_trial))

    cells = min(
        most_trials / block_length, seconds / (cost.per_cell + block_length * cost.per_trial)
    )
    spans: list[int] = []
    for size in reversed(study.sweep.shape):
        spans.insert(0, _even_part(size, cells))
        cells /= spans[0]
    return Layout(study.axes, outputs, length, (*spans, block_length))


def _even_part(whole: int, most: float) -> int:
    """The size of the fewest equal parts, each at most `most`, that cover the whole."""
    return math.ceil(whole / math.ceil(whole / max(1, int(most))))


def grid_fits(stored: Layout, ideal: Layout) -> bool:
    """Whether the stored blocks would serve a longer study nearly as well as new ones."""
    ratio = math.prod(ideal.block_shape) / math.prod(stored.block_shape)
    return ratio <= 4 and ideal.block_shape[-1] <= 16 * stored.block_shape[-1]


def check_room(study: Study, location: Location, trials: int) -> None:
    needed, free = trials * Outputs.of(study).bytes_per_trial, location.free_bytes()
    if free is not None and needed > free:
        message = (
            f"the result needs {needed / 1e9:,.1f} GB, "
            f"but the disk of {location} has {free / 1e9:,.1f} GB free"
        )
        raise study.experiment._origin.explain(InputError(message, ("trials",)))


def missing_tasks(
    store: Store, stop: int, cells: Bools, erased: Sequence[Block] = ()
) -> Iterator[Task]:
    """The work that completes the first `stop` trials of the chosen cells, and `erased` blocks."""
    layout = store.layout
    # One listing, and no probes: NFS would remember for a minute that a probed file was absent.
    stored = store.location.sizes("done")
    ends = {layout.chunk_key("done", block): block.trials.stop for block in erased}
    for block in layout.blocks(max([stop, *ends.values()])):
        key, wanted = layout.chunk_key("done", block), cells[block.cell_index]
        end = max(stop, ends.get(key, 0))
        trials = min(end, block.trials.stop) - block.trials.start
        if trials <= 0 or not wanted.any():
            continue
        missing = int(wanted.sum()) * trials
        if key in stored:
            missing -= int(store.read("done", block.index)[wanted][:, :trials].sum())
        if missing:
            yield Task(block, end, wanted, missing)
