"""A store as an xarray Dataset."""

import xarray as xr

from simlab.errors import InputError
from simlab.store.location import StorePath, locate
from simlab.store.store import Store
from simlab.variables import RECORDABLE

Result = StorePath | xr.Dataset
"""A store, or any selection of one."""


def open_result(store: StorePath) -> xr.Dataset:
    """Open a store, in a folder or on object storage, as a lazy Dataset."""
    return xr.open_zarr(Store(locate(store)).location.zarr_store(read_only=True))


def as_dataset(result: Result) -> xr.Dataset:
    """For reading block by block, which needs no dask graph."""
    if isinstance(result, xr.Dataset):
        return result
    return xr.open_zarr(Store(locate(result)).location.zarr_store(read_only=True), chunks=None)


def as_lazy(result: Result, *needed: str) -> xr.Dataset:
    """For arithmetic that must not load the trials. It must have the `needed` variables."""
    dataset = result if isinstance(result, xr.Dataset) else open_result(result)
    for name in needed:
        if name not in dataset:
            advice = f"; run the study with `record: [{name}]`" if name in RECORDABLE else ""
            raise InputError(f"the result has no `{name}`{advice}")
    return dataset
