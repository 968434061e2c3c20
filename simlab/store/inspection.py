"""Comparing what a store holds with what its layout says that it should hold.

`run` and `status` list the files once. In a large store they then read only `done` and the chunks
whose size is wrong. A reader that meets other damage leaves a mark, after which they test every
checksum.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import zarr
from zarr.core.buffer import default_buffer_prototype
from zarr.storage import MemoryStore, StorePath

from simlab.progress import progress
from simlab.science.numerics.arrays import Ints
from simlab.store import building, metadata, recovery
from simlab.store.backend import PARTIAL, READERS, Location
from simlab.store.files import is_sound
from simlab.store.layout import Block
from simlab.store.metadata import ALARM, DISTRIBUTION_CHUNK, INHERITED
from simlab.store.store import Fault, Store, damage

# A store is small, and is always read whole, up to this many bytes and this many chunks.
SMALL_BYTES, _SMALL_CHUNKS = 2**27, 1024
_MOST_NAMED = 3


class Flags:
    """The chunks of `done` at one moment. Most are alike, so each distinct one is decoded once."""

    def __init__(self, store: Store) -> None:
        self.store = store
        # One listing, and no probes: NFS would remember for a minute that a probed file was absent.
        found = store.location.read_all("done/c")
        self.chunks = {key: data for key, data in found.items() if not PARTIAL.fullmatch(key)}
        self._counts: dict[tuple[bytes | None, tuple[int, ...]], Ints] = {}

    def count(self, block: Block, trials: int | None = None) -> Ints:
        """For each cell of a block, how many of its trials are done; or of its first `trials`."""
        *cells, length = block.shape
        shape = (*cells, length if trials is None else trials)
        chunk = self.chunks.get(self.store.layout.chunk_key("done", block))
        if (chunk, shape) not in self._counts:
            counts = np.zeros(cells, np.int64) if chunk is None else self._decode(chunk, shape)
            self._counts[chunk, shape] = counts
        return self._counts[chunk, shape]

    def _decode(self, chunk: bytes, shape: tuple[int, ...]) -> Ints:
        """The chunk is read as the first of an array in memory."""
        files = {"c" + "/0" * len(shape): default_buffer_prototype().buffer.from_bytes(chunk)}
        document = dict(self.store.documents["done"])
        array = zarr.Array.from_dict(StorePath(MemoryStore(dict(files))), document)
        try:
            return np.asarray(np.count_nonzero(array[tuple(map(slice, shape))], axis=-1))
        except ValueError as error:
            raise damage(self.store.location, "a chunk of done is damaged") from error


class Inspection(NamedTuple):
    faults: list[Fault]
    broken: list[Block]
    """The blocks that must be computed again."""
    unnumbered: list[int]
    """The first trial of each chunk of `distribution` that must be written again."""
    sound: list[Block]
    """The blocks that have been begun, and have no fault."""
    flags: Flags


def inspect(store: Store, thorough: bool = False) -> Inspection:
    """Find what is missing from one listing, and what is damaged from checksums.

    Of a large store, only the chunks that are in doubt are read, unless this is `thorough` or a
    reader has met damage.
    """
    layout, thorough = store.layout, thorough or store.location.read(ALARM) is not None
    # `done` is written last, so it is read first: a live store then shows no false loss.
    flags = Flags(store)
    sizes = {key: len(chunk) for key, chunk in flags.chunks.items()}
    numbered = ["distribution"] if "distribution" in store.documents else []
    for name in (*reversed(store.array_names[:-1]), *numbered):
        listed = store.location.sizes(name).items()
        sizes |= {key: size for key, size in listed if not PARTIAL.fullmatch(key)}
    is_small = len(sizes) <= _SMALL_CHUNKS and sum(sizes.values()) <= SMALL_BYTES
    in_doubt = _doubt(store, sizes)

    blocks = list(layout.blocks())
    keys = [layout.chunk_keys(store.array_names, block) for block in blocks]
    starts = range(0, layout.length if numbered else 0, DISTRIBUTION_CHUNK)
    numbers = {f"distribution/c/{index}": start for index, start in enumerate(starts)}
    present = [key for each in (*map(dict.values, keys), numbers) for key in each if key in sizes]
    chosen = present if thorough or is_small else list(filter(in_doubt, present))
    damaged = _damaged(store.location, [key for key in chosen if key not in flags.chunks])
    damaged |= {key for key, chunk in flags.chunks.items() if not is_sound(chunk)}

    findings = Inspection(list(store.faults), [], [], [], flags)
    for block, own in zip(blocks, keys, strict=True):
        faults = [
            Fault(key, "damaged" if key in damaged else "missing")
            for name, key in own.items()
            if key in damaged
            or (key not in sizes and is_due(store, name, block, sizes.__contains__))
        ]
        findings.faults.extend(faults)
        if faults:
            findings.broken.append(block)
        elif own["done"] in sizes:
            findings.sound.append(block)
    for key, start in numbers.items():
        if key in damaged or key not in sizes:
            findings.faults.append(Fault(key, "damaged" if key in damaged else "missing"))
            findings.unnumbered.append(start)
    return findings


def is_due(store: Store, name: str, block: Block, has: Callable[[str], bool]) -> bool:
    """Whether the block's chunk of an array has been written, so that its absence is a loss."""

    def holds(name: str) -> bool:
        return has(store.layout.chunk_key(name, block))

    if name not in (*store.due_arrays, "done"):
        return False
    finished = store.record["finished"]
    if finished and block.trials.start < store.reached[block.cell_index].max():
        return True
    inherits = bool(store.layout.earlier) and holds(INHERITED)
    if name != "done":
        return inherits or holds("done")
    return bool(finished and store.spec["precision"]) and not inherits and holds("true_error")


def _doubt(store: Store, sizes: dict[str, int]) -> Callable[[str], bool]:
    """A test for chunks of a wrong size, and for those that `verify` has marked."""
    marked = set(store.record.get("damaged", ()))
    exact = {
        name: recovery.plain_chunk_bytes(store.documents[name])
        for name in store.layout.outputs.variables
        if metadata.is_plain(store.documents[name])
    }

    def in_doubt(key: str) -> bool:
        name, size = key.rpartition("/c/")[0], sizes[key]
        return key in marked or size == 0 or size != exact.get(name, size)

    return in_doubt


def _damaged(location: Location, keys: Sequence[str]) -> set[str]:
    def is_damaged(key: str) -> bool:
        return (chunk := location.read(key)) is not None and not is_sound(chunk)

    damaged, pool = set(), ThreadPoolExecutor(READERS)
    try:
        with progress("checking the store", len(keys), unit="chunks") as advance:
            for key, is_bad in zip(keys, pool.map(is_damaged, keys), strict=True):
                if is_bad:
                    damaged.add(key)
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return damaged


def mend(store: Store, findings: Inspection) -> Store:
    """Rebuild the metadata, and erase the broken blocks so that they are computed again."""
    store.record.pop("damaged", None)
    if findings.broken:
        store.claim()
    for block in findings.broken:
        store.erase(block)
    building.save(store, findings.unnumbered)
    if store.location.read(ALARM) is not None:
        store.location.delete(ALARM)
    return Store(store.location, read_only=False)


def name_some(faults: Sequence[Fault]) -> str:
    more = f", and {len(faults) - _MOST_NAMED:,} more" if len(faults) > _MOST_NAMED else ""
    return ", ".join(map(str, faults[:_MOST_NAMED])) + more
