"""Every computed figure of both papers, with its checks, on one page."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from simlab.errors import InputError, unknown
from simlab.progress import note
from simlab.reports.pages import Image, write_page
from simlab.reports.papers import braga_neto_estimates, braga_neto_rules, dougherty_dalton
from simlab.reports.papers.exhibit import Bench, Exhibit
from simlab.reports.style import save
from simlab.versions import versions

if TYPE_CHECKING:
    from distributed import Client

FIGURES: dict[str, Callable[[Bench], Exhibit]] = {
    "fig1": dougherty_dalton.regression,
    "fig2": dougherty_dalton.rms_and_max_bayes,
    "fig3": dougherty_dalton.conditional_densities,
    "fig4": dougherty_dalton.three_classifiers,
    "fig5": dougherty_dalton.obc_against_histogram,
    "variance": braga_neto_rules.expected_error,
    "estimators": braga_neto_estimates.four_estimators,
    "correlation": braga_neto_estimates.correlation,
    "joint": braga_neto_estimates.joint,
    "conditional": braga_neto_estimates.conditional_bounds,
    "hughes": braga_neto_rules.peaking,
    "jackknife": braga_neto_rules.jackknife,
    "bagging": braga_neto_rules.bagging,
    "convergence": braga_neto_rules.convergence,
}


def reproduce(
    figures: Sequence[str] | str = (),
    out: str | PathLike[str] = "results/gallery",
    *,
    quick: bool = False,
    nki: str | PathLike[str] | None = None,
    workers: int | None = None,
    client: "Client | None" = None,
) -> pd.DataFrame:
    """Compute the figures of the two papers, and check each of the papers' claims.

    Parameters
    ----------
    figures : str or list of str, optional
        The names of the figures, as `simlab reproduce --help` lists them. All by default.
    out : str or path, default 'results/gallery'
        The folder for `index.html`, a PNG file of each figure, and the stores, which a later call
        reuses.
    quick : bool, default False
        Take a fiftieth of the trials.
    nki : str or path, optional
        The table of breast cancer patients for Fig. 1, which simlab may not ship. Without it,
        scikit-learn's breast cancer data stands in.
    workers : int, optional
        Local workers; one a core by default.
    client : dask.distributed.Client or cluster, optional
        A dask.distributed client or cluster, to compute there instead.

    Returns
    -------
    pandas.DataFrame
        A row for each `claim`, with its `figure`, whether it `holds`, and what was `computed`.

    Examples
    --------
    >>> import simlab
    >>> claims = simlab.reproduce("hughes", "gallery")
    >>> bool(claims.holds.all())
    True
    """
    asked = [figures] if isinstance(figures, str) else figures
    names = [f"fig{name}" if str(name).isdecimal() else name for name in asked] or list(FIGURES)
    for name in names:
        if name not in FIGURES:
            raise InputError(unknown("figure", name, FIGURES))
    if nki is not None and not Path(nki).is_file():
        raise InputError(f"{nki}: no such file")
    folder = Path(out)
    bench = Bench(folder / "stores", quick, Path(nki).absolute() if nki else None, workers, client)
    exhibits = {}
    for name in dict.fromkeys(names):
        note(f"Computing {name}")
        exhibits[name] = FIGURES[name](bench)
        save(exhibits[name].chart, folder / f"{name}.png")
    verdicts = pd.DataFrame(
        {
            "figure": name,
            "holds": bool(claim.holds),
            "claim": claim.paper,
            "computed": claim.computed,
        }
        for name, exhibit in exhibits.items()
        for claim in exhibit.claims
    )
    write_page(
        "gallery.html",
        folder / "index.html",
        title="Two papers on small-sample error estimation, reproduced",
        exhibits=exhibits,
        images={name: Image.of(exhibit.chart) for name, exhibit in exhibits.items()},
        trials=bench.trials,
        quick=quick,
        held=verdicts.holds.sum(),
        claims=len(verdicts),
        versions=versions(),
    )
    return verdicts
