"""The zarr store of a study."""
