"""Creating a store's arrays, and making them longer."""

import json
import warnings
from dataclasses import asdict
from typing import Any

import numpy as np
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.errors import ZarrUserWarning

from simlab.spec import provenance
from simlab.spec.study import Study
from simlab.store.layout import Layout
from simlab.store.location import Location
from simlab.store.store import FAILURES, FORMAT, INHERITED, PRIVATE, Store
from simlab.variables import RESULTS
from simlab.versions import versions

_DISTRIBUTION_CHUNK = 2**20


def create(location: Location, study: Study, layout: Layout) -> Store:
    attributes = {
        "simlab_format": FORMAT,
        "versions": json.dumps(versions()),
        **provenance.attributes(study),
    }
    root = zarr.create_group(location.zarr_store(), zarr_format=3, attributes=attributes)
    outputs = layout.outputs
    coordinates = {**layout.axes, "rule": outputs.rules, "estimator": outputs.estimators}
    for name, labels in coordinates.items():
        if labels:
            _create_coordinate(root, name, labels)

    shared: dict[str, str] = {}
    if study.experiment.samples_per_distribution > 1:
        shared = {"coordinates": "distribution"}
        root.create_array(
            "distribution",
            shape=(0,),
            chunks=(_DISTRIBUTION_CHUNK,),
            dtype="int64",
            fill_value=-1,
            dimension_names=["trial"],
            compressors=[BloscCodec(cname="lz4", shuffle="shuffle"), Crc32cCodec()],
            attributes={"long_name": "which draw from the prior"},
        )
        _number_distributions(root, layout.length, study.experiment.samples_per_distribution)
    # Errors hardly compress, but the padding does where `precision` stops cells early.
    compress = study.experiment.precision is not None
    for name in outputs.variables:
        meaning = RESULTS[name].meaning
        _create_array(root, layout, name, "float32", np.nan, compress, long_name=meaning, **shared)
    _create_array(
        root, layout, "done", "bool", False, True, long_name="whether the trial has been run"
    )

    private = root.create_group(PRIVATE)
    _create_array(private, layout, FAILURES.removeprefix(f"{PRIVATE}/"), str, "")
    if layout.earlier:
        _create_array(private, layout, INHERITED.removeprefix(f"{PRIVATE}/"), "uint16", 0)
    _consolidate(location)
    # Last, as a store counts as built once it has a layout.
    private.update_attributes({"layout": asdict(layout), **_record(study), "finished": False})
    return Store(location, read_only=False)


def lengthen(store: Store, study: Study, length: int) -> None:
    """Hold at least `length` trials. If this is cut short, calling it again mends the store."""
    reached = store.array("done").shape[-1]
    if max(length, reached) == store.layout.length:
        return
    length = max(length, reached)
    store.claim()
    for name in reversed(store.array_names):
        array = store.array(name)
        array.resize((*array.shape[:-1], length))
    if (shared := study.experiment.samples_per_distribution) > 1:
        _number_distributions(store.root, length, shared, store.layout.length)
    _consolidate(store.location)
    store.set_length(length)


def describe(store: Store, study: Study) -> None:
    """Record the spec of the latest run. It differs from the last at most in trials and wording."""
    about = provenance.attributes(study)
    if any(store.root.attrs.get(key) != value for key, value in about.items()):
        # Through a consolidated handle, so that readers never find the root without that metadata.
        root = zarr.open_group(store.location.zarr_store(), mode="r+")
        root.update_attributes({**root.attrs, **about})
        store.update_record(**_record(study))


def mend_distributions(store: Store) -> None:
    _number_distributions(store.root, store.layout.length, store.spec["samples_per_distribution"])


def _record(study: Study) -> dict[str, Any]:
    folder = study.experiment._origin.folder
    return {"definitions": json.dumps(provenance.definitions(study)), "folder": str(folder)}


def _create_coordinate(root: zarr.Group, name: str, labels: tuple[Any, ...]) -> None:
    is_text = isinstance(labels[0], str)
    values = np.array(labels, object if is_text else None)
    root.create_array(
        name,
        shape=values.shape,
        chunks=values.shape,
        dtype=str if is_text else values.dtype,
        dimension_names=[name],
        config={"write_empty_chunks": True},
    )[:] = values


def _create_array(
    group: zarr.Group,
    layout: Layout,
    name: str,
    dtype: Any,
    fill: Any,
    compress: bool = True,
    **attributes: str,
) -> None:
    inner = layout.outputs.shape(name)
    *spans, length = layout.block_shape
    lz4 = BloscCodec(cname="lz4", clevel=1, shuffle="noshuffle")
    group.create_array(
        name,
        shape=(*layout.shape, *inner, layout.length),
        chunks=(*spans, *inner, length),
        dtype=dtype,
        fill_value=fill,
        dimension_names=[*layout.axes, *layout.outputs.dims(name), "trial"],
        compressors=[lz4, Crc32cCodec()] if compress else [Crc32cCodec()],
        attributes=dict(attributes),
    )


def _number_distributions(root: zarr.Group, length: int, shared: int, start: int = 0) -> None:
    array = root["distribution"]
    assert isinstance(array, zarr.Array)
    array.resize((length,))
    for first in range(start - start % _DISTRIBUTION_CHUNK, length, _DISTRIBUTION_CHUNK):
        stop = min(first + _DISTRIBUTION_CHUNK, length)
        array[first:stop] = np.arange(first, stop) // shared


def _consolidate(location: Location) -> None:
    with warnings.catch_warnings():
        # zarr objects that this is outside format 3, and to any lease or half-written file.
        warnings.simplefilter("ignore", ZarrUserWarning)
        zarr.consolidate_metadata(location.zarr_store())
