"""A store as an xarray Dataset."""

from typing import Any

import xarray as xr

from simlab.errors import InputError
from simlab.store.location import StorePath, locate
from simlab.store.store import Store
from simlab.variables import RECORDABLE

Result = StorePath | xr.Dataset
"""A store, or any selection of one."""


def open_result(store: StorePath) -> xr.Dataset:
    """Open a store, in a folder or on object storage, as a lazy Dataset."""
    return _open(store)


def as_dataset(result: Result) -> xr.Dataset:
    """For reading block by block, which needs no dask graph."""
    return _plain_labels(result) if isinstance(result, xr.Dataset) else _open(result, chunks=None)


def as_lazy(result: Result, *needed: str) -> xr.Dataset:
    """For arithmetic that must not load the trials. It must have the `needed` variables."""
    dataset = _plain_labels(result) if isinstance(result, xr.Dataset) else _open(result)
    for name in needed:
        if name not in dataset:
            advice = f"; run the study with `record: [{name}]`" if name in RECORDABLE else ""
            raise InputError(f"the result has no `{name}`{advice}")
    return dataset


def _open(store: StorePath, **options: Any) -> xr.Dataset:
    if isinstance(store, xr.DataArray):
        raise InputError(
            f"this takes a Dataset, not one variable; try result[[{store.name!r}, 'done']]"
        )
    files = Store(locate(store)).location.zarr_store(read_only=True)
    return _plain_labels(xr.open_zarr(files, **options))


def _plain_labels(dataset: xr.Dataset) -> xr.Dataset:
    """Labels as Python strings, since xarray's `idxmin` fails on NumPy's `StringDType`."""
    texts = {
        name: each for name, each in dataset.coords.variables.items() if each.dtype.kind == "T"
    }
    return dataset.assign_coords(
        {name: (v.dims, v.values.astype(object)) for name, v in texts.items()}
    )
