"""A store as an xarray Dataset."""

import xarray as xr

from simlab.store.location import StorePath, locate
from simlab.store.store import Store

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
