"""Reading and writing a store, a block at a time. docs/store.md describes the format."""

import json
import uuid
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray

from simlab.errors import InputError, RunError
from simlab.store.layout import Block, Layout
from simlab.store.location import Location

FORMAT = 1
PRIVATE = "_simlab"
"""A subgroup, which xarray passes over."""
FAILURES = f"{PRIVATE}/failures"
"""For each trial in which a user's code raised, JSON: the columns and their tracebacks."""
INHERITED = f"{PRIVATE}/inherited"
"""g > 0 where a trial that is not done already has the outputs `Layout.earlier[g - 1]`."""

Arrays = dict[str, NDArray[Any]]


class DamagedChunkError(RunError):
    def __init__(self, where: object) -> None:
        super().__init__(f"{where}: a chunk is damaged; `simlab verify` marks it to be run again")


def is_store(location: Location) -> bool:
    """Whether simlab made what is here, finished or not."""
    if not location.has("zarr.json"):
        return False
    try:
        return "simlab_format" in _group(location, "", read_only=True).attrs
    except (ValueError, TypeError, KeyError):
        return False


def is_built(location: Location) -> bool:
    return (
        is_store(location)
        and location.has(f"{PRIVATE}/zarr.json")
        and "layout" in _group(location, PRIVATE, read_only=True).attrs
    )


def _group(location: Location, path: str, read_only: bool) -> zarr.Group:
    # Consolidated metadata lags behind a resize, and writes past its shapes would vanish.
    mode: Any = "r" if read_only else "r+"
    return zarr.open_group(
        location.zarr_store(read_only), path=path, mode=mode, use_consolidated=False, zarr_format=3
    )


class Store:
    def __init__(self, location: Location, read_only: bool = True) -> None:
        if not is_store(location):
            cause = "there is no store here" if location.is_empty() else "not a simlab store"
            raise InputError(f"{location}: {cause}")
        self.location = location
        self.root = _group(location, "", read_only)
        if (found := self.root.attrs["simlab_format"]) != FORMAT:
            raise InputError(f"{location}: store format {found} needs a newer simlab")
        if not is_built(location):
            raise InputError(f"{location}: the store is incomplete; run again with --overwrite")
        self._private = _group(location, PRIVATE, read_only)
        self.layout = Layout.from_json(self.record["layout"])
        self._arrays: dict[str, zarr.Array] = {}

    @property
    def record(self) -> dict[str, Any]:
        """What simlab keeps for itself: `layout`, `definitions`, `folder`, `claim`, `finished`."""
        return self._private.attrs.asdict()

    def update_record(self, **entries: Any) -> None:
        self._private.update_attributes({**self.record, **entries})

    @property
    def spec(self) -> dict[str, Any]:
        return json.loads(str(self.root.attrs["spec"]))

    @property
    def versions(self) -> dict[str, str]:
        return json.loads(str(self.root.attrs["versions"]))

    @property
    def array_names(self) -> tuple[str, ...]:
        """Every array on the block grid, in the order of writing: `done` vouches for the rest."""
        inherited = (INHERITED,) if self.layout.earlier else ()
        return (*self.layout.outputs.variables, FAILURES, *inherited, "done")

    def array(self, name: str) -> zarr.Array:
        if name not in self._arrays:
            array = self.root[name]
            assert isinstance(array, zarr.Array)
            # A chunk of NaN is a result too, and its absence must mean loss.
            self._arrays[name] = array.with_config({"write_empty_chunks": True})
        return self._arrays[name]

    def read(self, name: str, index: Any) -> NDArray[Any]:
        try:
            return np.asarray(self.array(name).oindex[index])
        except ValueError as error:
            raise DamagedChunkError(f"{self.location}/{name}") from error

    def blank(self, name: str, block: Block) -> NDArray[Any]:
        *cells, trials = block.shape
        array = self.array(name)
        shape = (*cells, *self.layout.outputs.shape(name), trials)
        return np.full(shape, array.fill_value, array.dtype)

    def write(self, block: Block, arrays: Arrays) -> None:
        for name in self.array_names:
            if name in arrays:
                self.array(name)[block.index] = arrays[name]

    def set_length(self, length: int) -> None:
        self.layout = replace(self.layout, length=length)
        self.update_record(layout=asdict(self.layout))

    def claim(self) -> str:
        """Shut out the tasks of earlier runs, which can outlive their driver."""
        token = uuid.uuid4().hex
        self.update_record(claim=token, finished=False)
        return token

    def check_claim(self, token: str) -> None:
        if _group(self.location, PRIVATE, read_only=True).attrs.get("claim") != token:
            raise RunError(f"{self.location}: another run has taken over this store")
