"""Selecting by labels that were typed as text."""

from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from typing import Any

import xarray as xr

from simlab.errors import InputError, unknown
from simlab.spec.provenance import label_key


def positions(coordinates: Mapping[Any, Iterable[Any]], at: Mapping[str, Any]) -> dict[str, int]:
    """Where each of the labels in `at` stands on its dimension."""
    found = {}
    for dim, wanted in at.items():
        if dim not in coordinates:
            raise InputError(unknown("axis", dim, coordinates))
        labels = [label_key(label) for label in coordinates[dim]]
        spellings = [label_key(wanted), str(wanted).capitalize()]
        with suppress(ValueError):
            spellings.append(label_key(float(wanted)))
        matches = [labels.index(spelling) for spelling in spellings if spelling in labels]
        if not matches:
            raise InputError(f"{dim} has no value {wanted}; it has {', '.join(labels):.300}")
        found[dim] = matches[0]
    return found


def select(dataset: xr.Dataset, at: Mapping[str, Any]) -> xr.Dataset:
    """The part of a result or summary at these labels. Each axis stays, with one value."""
    chosen = positions(dataset.indexes, at)
    picks = {"measure"} if "true_measure" in dataset else set()
    return dataset.isel({dim: index if dim in picks else [index] for dim, index in chosen.items()})


def check_free(axes: Container[Any], columns: Iterable[Any]) -> None:
    """Raise `InputError` if a column that is to stand beside these axes has the name of one."""
    for name in columns:
        if name in axes:
            raise InputError(
                f"the axis {name!r} clashes with this table's own {name!r}; rename the axis in the "
                f"spec, or in the opened result with `.rename({name}=...)`"
            )
