"""A study of samples like the user's, which tells how many more would be needed."""

import math
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.bins import sample_counts
from simlab.science.core.digests import stable_repr
from simlab.science.core.fields import Beta, DirichletShares, RandomShares, simplest_shares
from simlab.science.core.kinds import Kind
from simlab.science.core.samples import Sample
from simlab.science.core.setting import Setting
from simlab.science.numerics.arrays import Floats
from simlab.science.outputs.base import Column
from simlab.science.outputs.values import TrueError
from simlab.science.priors.base import belief_in, default_prior
from simlab.science.priors.dirichlet import DirichletBelief
from simlab.science.priors.normal_wishart.belief import NormalWishartBelief
from simlab.science.rules.features import Binned
from simlab.science.simulation import simulate
from simlab.spec.study import prepare
from simlab.workflows.assessment.cautions import posterior_is_unfit
from simlab.workflows.assessment.inputs import completed
from simlab.workflows.assessment.problem import Problem

_GROWTH = 1.25
_BISECTIONS = 7
# Even leave-one-out has an RMS below 0.03 here, for most rules.
_LARGE_SAMPLE = 500
# A spec with more numbers than this is no longer one to read and edit.
_MOST_NUMBERS = 5000


def block(kind: Kind) -> dict[str, Any]:
    """A rule or a prior as a spec would give it."""
    return kind.model_dump(mode="json", exclude_defaults=True, fallback=stable_repr)


def prior_in_force(setting: Setting) -> dict[str, Any]:
    """With its c, which it may have inherited."""
    c = _plain_c(belief_in(setting).class_prior.c)
    return block(setting.prior or default_prior(setting)) | {"c": c}


def study(problem: Problem, error: float) -> dict[str, Any]:
    """`error` is the cross-validated one."""
    trained, setting = problem.trained, problem.cell.setting
    n, n0 = trained.sample.n, int(trained.sample.class_sizes[0, 0])
    rule = block(problem.rule)
    sample: dict[str, Any] = {"n": "$n", "scheme": setting.sampling.scheme}
    counting = {} if problem.c is None else {"c": _plain_c(problem.c)}
    if setting.classes > 2 and (setting.sampling.stratified or posterior_is_unfit(problem)):
        raise InputError(
            "a study of more than two classes can be written only from a posterior that can be "
            "trusted: without `select`, `groups` or `c`, and with fewer features than any class has"
        )
    if setting.sampling.stratified:
        sample["fraction0"] = round(n0 / n, 6)
    cv = {"kind": "cv", "folds": min(10, n), **counting}
    loo = {"kind": "loo", **counting} if counting else "loo"
    is_slow = any(part.runs_user_code for part in problem.rule.with_parts())
    is_wide = not setting.space.discrete and setting.space.size >= 100
    model = None if posterior_is_unfit(problem) else _posterior(problem)
    if model:
        source = "Each trial draws a distribution from the posterior of the table's sample."
        estimators = ["bayes", cv if is_slow else loo]
    elif setting.classes > 2:
        raise InputError("the posterior has too many numbers to be written as a model")
    else:
        source = "The model stands in for the table: the rule has its cross-validated error there."
        estimators, simulated = [cv], problem.rule
        if isinstance(problem.rule, Binned) and problem.table.is_discrete:
            rule["cuts"] = _even_cuts(len(problem.rule.cuts) + 1)
            simulated = Binned.parse(rule)
        model = _stand_in(problem, problem.c if isinstance(problem.c, float) else n0 / n)
        trial: dict[str, Any] = {"model": model, "sample": sample | {"n": n}, "rules": [simulated]}
        trial["prior"] = prior_in_force(setting)
        model["bayes_error"] = _bayes_error_for(trial, error, 30 if is_slow else 200)
    return {
        "description": f"Samples like the {n} that were assessed, and larger ones. {source}",
        "trials": 200 if is_slow or is_wide else 2000,
        "sweep": {"n": _sizes(n)},
        "model": model,
        "sample": sample,
        "prior": prior_in_force(setting),
        "rules": [rule],
        "estimators": estimators,
    }


def _sizes(n: int) -> list[int]:
    sizes, last = [n], min(max(2 * n, _LARGE_SAMPLE), limits.SAMPLE_SIZE)
    while sizes[-1] < last:
        sizes.append(min(math.ceil(sizes[-1] * _GROWTH), last))
    return sizes


def write(spec: dict[str, Any], path: str | PathLike[str]) -> None:
    yaml = YAML(typ="safe", pure=True)
    yaml.width = 200
    yaml.representer.sort_base_mapping_type_on_output = False
    try:
        yaml.dump(spec, Path(path).expanduser())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _posterior(problem: Problem) -> dict[str, Any] | None:
    """As a model, if it can be written as one."""
    setting, sample = problem.cell.setting, problem.trained.sample
    sample = sample.but(features=completed(sample.features))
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
    return {"kind": model["kind"], "c": _plain_c(c), **model}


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


def _stand_in(problem: Problem, c: float) -> dict[str, Any]:
    """A model as large as the table. It still lacks its Bayes error."""
    space = problem.cell.setting.space
    if space.discrete:
        return {"kind": "zipf", "bins": space.size, "c": round(c, 6)}
    informative = len(problem.features)
    return {
        "kind": "gaussian",
        "features": space.size,
        "informative": informative,
        "c": round(c, 6),
    }


def _bayes_error_for(spec: dict[str, Any], error: float, trials: int) -> float:
    """The one at which the rule's mean error is `error`, which includes the cost of training."""
    # No model does worse than always naming the larger class.
    guessing = min(spec["model"]["c"], 1 - spec["model"]["c"])
    low, high = 0.02 * guessing, 0.98 * guessing
    errors = np.empty(trials)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        study = prepare(spec | {"model": spec["model"] | {"bayes_error": middle}})
        simulate(study.cells[0], range(trials), {Column("true_error", (0,), TrueError()): errors})
        low, high = (middle, high) if np.nanmean(errors) < error else (low, middle)
    return float(f"{(low + high) / 2:.3g}")


def _even_cuts(levels: int) -> list[float]:
    """Those that give a standard normal feature equally likely levels."""
    from scipy.special import ndtri

    return ndtri(np.arange(1, levels) / levels).round(3).tolist()


def _plain_c(c: RandomShares) -> Any:
    if isinstance(c, Beta | DirichletShares):
        return {key: [float(each) for each in weights] for key, weights in c}
    return list(c) if isinstance(c, tuple) else c
