"""The one figure that `run` leaves beside a store."""

from pathlib import Path

import xarray as xr
from matplotlib.figure import Figure


def save_overview(summary: xr.Dataset, path: Path) -> None:
    figure = Figure()
    figure.subplots().plot(summary.true_mean.values.reshape(-1, summary.sizes["rule"]))
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
