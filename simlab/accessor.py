"""`dataset.simlab.…`: the analysis functions as methods of a result, or of any selection of one."""

from functools import partial
from typing import Any

import xarray as xr

import simlab

METHODS = (
    "conditional",
    "coverage",
    "difference",
    "estimator_rms",
    "internal_variance",
    "joint_law",
    "plot",
    "power",
    "quantiles",
    "report",
    "summarize",
    "tabulate",
    "tail_probability",
    "worst_case",
)


@xr.register_dataset_accessor("simlab")
class Accessor:
    """Each method is the function of the same name in `simlab`, given this Dataset.

    Parameters
    ----------
    dataset
        A result, any selection of one, or a summary. xarray passes it when you write `.simlab`.

    Examples
    --------
    >>> import simlab
    >>> spec = {
    ...     "model": {"kind": "zipf", "bins": 4, "bayes_error": 0.2},
    ...     "sample": {"n": 20},
    ...     "rules": ["histogram"],
    ...     "estimators": ["resub", "loo"],
    ... }
    >>> result = simlab.run(spec, "study.zarr", trials=1000)
    >>> result.sel(rule="histogram").simlab.summarize().rms.dims
    ('estimator',)
    """

    def __init__(self, dataset: xr.Dataset) -> None:
        self._dataset = dataset

    def __getattr__(self, name: str) -> Any:
        if name not in METHODS:
            raise AttributeError(f"the simlab accessor has {', '.join(METHODS)}; not {name!r}")
        function = getattr(simlab, name)
        method = partial(function, self._dataset)
        method.__doc__ = function.__doc__
        return method

    def __dir__(self) -> tuple[str, ...]:
        return METHODS
