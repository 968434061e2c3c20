"""Finding any metric of a result by its name."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import xarray as xr

from simlab.analysis.labels import select
from simlab.analysis.power import has_tests, power
from simlab.analysis.summary import as_summary
from simlab.errors import InputError
from simlab.store.reading import Result, as_dataset
from simlab.variables import POWER_METRICS

if TYPE_CHECKING:
    from distributed import Client


def metrics_of(
    result: Result,
    metrics: Sequence[str],
    measure: str | None,
    at: Mapping[str, Any],
    client: "Client | None",
) -> xr.Dataset:
    """A summary that has these metrics, or the tests' power, at some labels."""
    dataset = as_dataset(result)
    if not (has_tests(dataset) and set(metrics) & set(POWER_METRICS)):
        return as_summary(select(dataset, at), measure, client, metrics)
    if measure:
        raise InputError("a test has its own measure, so select the `test` and not a `measure`")
    # A test needs the rule that it is against, so the selection comes second.
    found = select(power(dataset, client=client), at)
    return found.dropna("rule", how="all", subset=["power"]) if "rule" in found.dims else found
