"""What a store's metadata should say, from its own files where they are sound, or from the rest."""

import json
import math
from contextlib import suppress
from typing import Any

import numpy as np
import zarr
from zarr.storage import StorePath

from simlab.errors import InputError, RunError
from simlab.spec import provenance
from simlab.spec.outputs import is_optional
from simlab.spec.plugins import names_user_code
from simlab.spec.study import prepare
from simlab.store import metadata
from simlab.store.backend import Location
from simlab.store.files import CHECKSUM_BYTES, Files
from simlab.store.layout import Layout, Outputs
from simlab.store.metadata import FAILURES, FORMAT, PRIVATE, Document
from simlab.variables import LISTS

# What parsing a damaged document, or decoding a damaged chunk, can raise.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)


def open_array(
    location: Location, name: str, document: Document, write: bool = False
) -> zarr.Array:
    return zarr.Array.from_dict(StorePath(Files(location, not write), name), dict(document))


def find_record(location: Location, root: Document | None) -> tuple[dict[str, Any] | None, bool]:
    """The store's record, and whether its own file gave it."""
    copies = metadata.members(root)
    found = (metadata.read(location, "done"), copies.get("done"))
    grids = [each for each in found if each and _parses(location, "done", each)]
    own = (metadata.read(location, PRIVATE) or {}).get("attributes")
    if _is_consistent(own, grids):
        return own, True
    with suppress(*_MALFORMED):
        record = copies[PRIVATE]["attributes"] | {"finished": False}
        record["layout"] = record["layout"] | {"length": grids[0]["shape"][-1]}
        if _is_consistent(record, grids):
            return record, False
    # A copy that xarray has made has the attributes too, but never the private group.
    if root and (PRIVATE in copies or location.has(metadata.key_of(FAILURES))):
        with suppress(*_MALFORMED):
            if _is_consistent(record := _record_from_spec(root, grids[0]), grids):
                return record, False
    return None, False


def _is_consistent(record: Any, grids: list[Document]) -> bool:
    """Whether a record agrees with itself, and with some document of `done`."""
    try:
        layout, defined = Layout.from_json(record["layout"]), json.loads(record["definitions"])
        done = metadata.trial_arrays(layout, False, False)["done"]
        labels = {name: [*map(provenance.label_key, each)] for name, each in layout.axes.items()}
        return (
            {"finished", "folder"} <= record.keys()
            and labels == {name: list(each) for name, each in defined["sweep"].items()}
            and all(layout.outputs.labels(dim) == (*defined.get(LISTS[dim], ()),) for dim in LISTS)
            and (not grids or any(metadata.is_alike(each, done) for each in grids))
        )
    except _MALFORMED:
        return False


def _record_from_spec(root: Document, done: Document) -> dict[str, Any] | None:
    """The spec says all but the hashes of code and data, so it serves a study without any."""
    spec = json.loads(root["attributes"]["spec"])
    if names_user_code(spec):
        return None
    study = prepare(spec, is_stored=True)
    if (definitions := provenance.definitions(study))["fingerprints"]:
        return None
    blocks = tuple(metadata.chunk_shape(done))
    layout = Layout(study.axes, Outputs.of(study), done["shape"][-1], blocks).as_json()
    record = {"layout": layout, "definitions": json.dumps(definitions)}
    return record | {"folder": ".", "finished": False}


def root_attributes(root: Document | None, record: dict[str, Any]) -> dict[str, Any]:
    """The root's attributes with simlab's restored, which xarray drops when it adds a variable."""
    found = root["attributes"] if root else {}
    for attributes in (found, record.get("attributes", {})):
        with suppress(*_MALFORMED):
            spec, _ = json.loads(attributes["spec"]), json.loads(attributes["versions"])
            if {"name", "trials", "precision"} <= spec.keys() and "simlab_format" in attributes:
                return found | attributes
    layout, spec = Layout.from_json(record["layout"]), json.loads(record["definitions"])
    del spec["fingerprints"]
    for axis, values in spec["sweep"].items():
        if list(values.values()) == list(layout.axes[axis]):
            spec["sweep"][axis] = list(values.values())
    spec |= {key: list(spec.get(key, {}).values()) for key in LISTS.values()}
    spec |= {"name": "study", "description": "", "trials": layout.length, "precision": None}
    own = {json.dumps(each): each for each in spec.get("record", {}).values()}
    spec["record"] = [*filter(is_optional, layout.outputs.variables), *own.values()]
    rebuilt = {"simlab_format": FORMAT, "versions": "{}", "spec": json.dumps(spec)}
    return {"name": spec["name"]} | found | rebuilt


def trial_array(
    location: Location, name: str, expected: Document, copy: Document | None
) -> tuple[Document | None, bool]:
    """A stored document of an array over the trials, and whether its own file is sound."""
    own = metadata.read(location, name)
    if own and _parses(location, name, own):
        if not metadata.is_alike(own, expected):
            raise InputError(
                f"{location}: {metadata.key_of(name)} describes another array than simlab wrote. "
                "If that array is not your own, delete the file and run the study again"
            )
        # A run that was killed while it added trials leaves arrays that are too long.
        *cells, length = expected["shape"]
        is_whole = own["shape"][:-1] == cells and own["shape"][-1] >= length
        return own | {"shape": expected["shape"]}, is_whole
    if copy and _parses(location, name, copy) and metadata.is_alike(copy, expected):
        return copy | {"shape": expected["shape"]}, False
    return None, False


def plain_chunk_bytes(document: Document) -> int:
    """The size of each chunk of an array that is not compressed."""
    items = math.prod(metadata.chunk_shape(document))
    return items * np.dtype(document["data_type"]).itemsize + CHECKSUM_BYTES


def holds_labels(location: Location, name: str, document: Any, labels: tuple[Any, ...]) -> bool:
    try:
        values = np.asarray(open_array(location, name, document)[:])
    except RunError:
        raise
    except (*_MALFORMED, RuntimeError, MemoryError):  # from labels that have no checksum
        return False
    is_same = values.tolist() == metadata.label_values(labels).tolist()
    return is_same and document.get("dimension_names") == [name]


def _parses(location: Location, name: str, document: Any) -> bool:
    try:
        open_array(location, name, document)
    except _MALFORMED:
        return False
    return True
