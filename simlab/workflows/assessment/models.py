"""Models of the population that a table came from, as a spec would give them."""

from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from simlab.errors import InputError
from simlab.science.core.bins import sample_counts
from simlab.science.core.fields import Beta, DirichletShares, RandomShares, simplest_shares
from simlab.science.core.samples import Sample
from simlab.science.models.base import Model
from simlab.science.models.counts.fitting import fit_counts
from simlab.science.numerics.arrays import Floats
from simlab.science.priors.base import belief_in
from simlab.science.priors.dirichlet import DirichletBelief
from simlab.science.priors.normal_wishart.belief import NormalWishartBelief
from simlab.workflows.assessment.preparation import completed
from simlab.workflows.assessment.problem import Problem

# A spec with more numbers than this is no longer one to read and edit.
_MOST_NUMBERS = 5000


def posterior(problem: Problem) -> dict[str, Any] | None:
    """As a model, if it can be written as one."""
    setting, sample = problem.trained.setting, problem.trained.sample
    belief, size = belief_in(setting), setting.space.size
    c = belief.class_prior.c
    if belief.class_prior.is_random:
        odds = tuple(each[0] for each in belief.class_prior.odds(sample.class_sizes))
        c = simplest_shares(DirichletShares(dirichlet=odds))
    if isinstance(belief, DirichletBelief) and sample.classes * size <= _MOST_NUMBERS:
        alpha = belief.alpha + np.hstack(list(sample_counts(sample).by_class)).T
        model = {"kind": "dirichlet", "classes": [{"alpha": each} for each in alpha.tolist()]}
    elif isinstance(belief, NormalWishartBelief) and sample.classes * size**2 <= _MOST_NUMBERS:
        model = {"kind": "normal_wishart", **_normal_wishart(belief, sample)}
    else:
        return None
    if sample.classes == 2:  # as `mean0` and `mean1`
        blocks: Any = enumerate(model.pop("classes"))
        model |= {f"{key}{label}": value for label, own in blocks for key, value in own.items()}
    return {"kind": model["kind"], "c": plain_c(c), **model}


def _normal_wishart(belief: NormalWishartBelief, sample: Sample) -> dict[str, Any]:
    posterior = belief.posterior(sample.whole())
    size, structure = posterior.mean.shape[-1], posterior.structure
    means, counts = posterior.mean[:, 0, 0].tolist(), posterior.nu[:, 0, 0].tolist()
    blocks = [{"mean": mean, "nu": nu} for mean, nu in zip(means, counts, strict=True)]
    model = {"features": size, "covariance": structure, "shared": posterior.shared}
    for label, spread in enumerate(posterior.spreads):
        own, dof = model if posterior.shared else blocks[label], float(posterior.dof[label, 0, 0])
        matrix: Floats = spread.matrix()[0, 0]
        if structure == "known":
            own["scale"] = matrix.tolist()
        elif structure == "general":
            own |= {"kappa": dof + size - 1, "scale": (dof * (matrix + matrix.T) / 2).tolist()}
        else:
            own |= {"kappa": (dof + 2) / size - size - 1, "scale": float(dof * matrix[0, 0] / size)}
    return model | {"classes": blocks}


def counts_like(problem: Problem) -> dict[str, Any]:
    """Genes with the table's means and dispersions: by its file if that will do, or else listed."""
    like = {
        key: value for key, value in problem.source.items() if _is_given(value) and key != "groups"
    }
    with suppress(InputError, TypeError):  # a DataFrame, or a way of reading that `like` lacks
        files = {key: _absolute(like[key]) for key in like.keys() & {"path", "labels"}}
        Model.parse(model := {"kind": "counts", "like": like | files, "informative": 1})
        return model
    fit = fit_counts(completed(problem.table.values), problem.table.labels)
    # The first genes are the informative ones, so those should have reads.
    order = np.argsort(fit.means < np.median(fit.means), kind="stable")
    means, dispersions = ([*map(rounded, each[order])] for each in (fit.means, fit.dispersions))
    terms = {"mean": means, "dispersion": dispersions, "depth_sd": rounded(fit.depth_sd)}
    return {"kind": "counts", "genes": len(means), **terms}


def _is_given(value: Any) -> bool:
    return not isinstance(value, bool | tuple | None) or bool(value)


def _absolute(path: str | PathLike[str]) -> str:
    return str(Path(path).expanduser().absolute())


def subjects_like(problem: Problem) -> Mapping[str, Any]:
    """The mean size of a subject, and the features' mean intraclass correlation within classes."""
    sample, subjects = problem.final.sample, problem.table.subject_numbers
    values, labels = sample.features[0], sample.labels[0].astype(int)
    assert subjects is not None
    cells = np.unique(subjects * sample.classes + labels, return_inverse=True)[1]
    total, within = (_pooled_variances(values, groups) for groups in (labels, cells))
    icc = 1 - np.mean(within[total > 0] / total[total > 0]) if cells.max() + 1 < sample.n else 0
    return {
        "size": max(2, round(sample.n / (subjects.max() + 1))),
        "icc": round(max(0.0, float(icc)), 2),
    }


def _pooled_variances(values: Floats, groups: Any) -> Floats:
    sizes = np.bincount(groups)
    sums = np.zeros((len(sizes), values.shape[1]))
    np.add.at(sums, groups, values)
    squares = ((values - (sums / sizes[:, None])[groups]) ** 2).sum(axis=0)
    return squares / max(len(values) - len(sizes), 1)


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


def plain_c(c: RandomShares) -> Any:
    if isinstance(c, Beta | DirichletShares):
        return {key: [float(each) for each in weights] for key, weights in c}
    return list(c) if isinstance(c, tuple) else c
