"""Which trials have been run, in all the blocks of a store at once."""

import numpy as np
import zarr
from zarr.core.buffer import default_buffer_prototype
from zarr.storage import MemoryStore, StorePath

from simlab.science.numerics.arrays import Ints
from simlab.store.backend import PARTIAL
from simlab.store.layout import Block
from simlab.store.store import Store, damage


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
