"""A study of samples like the user's, which tells how many more would be needed."""

import math
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.digests import stable_repr
from simlab.science.core.kinds import Kind
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.outputs.base import Column
from simlab.science.outputs.values import TrueError
from simlab.science.priors.base import belief_in, default_prior
from simlab.science.rules.features import Binned
from simlab.science.simulation import simulate
from simlab.science.steps.features import Log2, LogCpm, OneHot
from simlab.science.steps.pipeline import chain
from simlab.spec.document import as_yaml
from simlab.spec.study import prepare
from simlab.workflows.assessment import models
from simlab.workflows.assessment.preparation import SCALING, has, links
from simlab.workflows.assessment.problem import Problem

Block = dict[str, Any]

_GROWTH = 1.25
_BISECTIONS = 7
# Even leave-one-out has an RMS below 0.03 here, for most rules.
_LARGE_SAMPLE = 500
_MANY_FEATURES, _FEW_TESTS = 100, 500
_VALUES_DRAWN = 2e7  # in each step of a bisection


def block(kind: Kind) -> dict[str, Any]:
    """A rule or a prior as a spec would give it."""
    return kind.model_dump(mode="json", exclude_defaults=True, fallback=stable_repr)


def prior_in_force(setting: Setting) -> dict[str, Any]:
    """With its c, which it may have inherited."""
    c = models.plain_c(belief_in(setting).class_prior.c)
    return block(setting.prior or default_prior(setting)) | {"c": c}


def study(problem: Problem, error: float, trusts_posterior: bool) -> Block:
    """`error` is the cross-validated one."""
    table, setting, c = problem.table, problem.trained.setting, problem.procedure.c
    n, n0 = len(table.values), int(problem.trained.sample.class_sizes[0, 0])
    is_plain = not setting.has_gaps and not has(problem.trained.rule, OneHot | Log2)
    model = models.posterior(problem) if trusts_posterior and is_plain else None
    if setting.classes > 2 and (c is not None or not model):
        raise InputError(
            "a study of more than two classes can be written only from a small posterior that can "
            "be trusted: of a few numeric features, without subjects, gaps, `select` or `c`"
        )
    is_counted = table.are_counts and has(problem.rule, LogCpm) and not table.groups and not model
    # Any other model is of the logarithms, so the rule must not take them again.
    rule, (steps, base) = problem.rule, links(problem.rule)
    if not is_counted and has(rule, Log2):
        rule = chain([step for step in steps if not isinstance(step, SCALING)], base)
    subjects = models.subjects_like(problem) if table.groups and not table.is_discrete else {}
    size, units = subjects.get("size", 1), problem.trained.sample.subject_count
    sample: Block = {"n": "$n", "scheme": "full" if subjects else setting.sampling.scheme}
    if sample["scheme"] == "stratified":
        sample["fraction0"] = round(n0 / n, 6)
    counting = {} if c is None else {"c": models.plain_c(c)}
    cv = {"kind": "cv", "folds": min(10, units), **counting}
    is_slow = any(part.runs_user_code for part in rule.with_parts())
    is_wide = not setting.space.discrete and setting.space.size >= _MANY_FEATURES
    spec: Block = {
        "trials": 200 if is_slow or is_wide else 2000,
        "sweep": {"n": [size * each for each in _sizes(units, size)]},
        "model": model,
        "sample": sample,
        "prior": prior_in_force(setting),
        "rules": [_evenly_cut(rule) if table.is_discrete else rule],
        "estimators": ["bayes", cv if is_slow else {"kind": "loo", **counting}] if model else [cv],
    }
    source = "Each trial draws a distribution from the posterior of the table's sample."
    if not model:
        source = "The model stands in for the table: the rule has its cross-validated error there."
        share = round(c if isinstance(c, float) else n0 / n, 6)
        of_difficulty = _stand_in(problem, share, is_counted, subjects)
        trials = 30 if is_slow else np.clip(_VALUES_DRAWN // table.values.size, 10, 200)
        trial = spec | {"sweep": {"n": [size * units]}}
        spec["model"] = of_difficulty(_difficulty_for(error, trial, of_difficulty, int(trials)))
    if subjects:
        source += f" Each subject has {size} samples, and n counts samples."
    elif table.groups:
        source += " Each sample stands for a subject."
    if table.transform or rule is not problem.rule:
        source += " Its features are the logarithms of the table's."
    description = f"Samples like the {n} that were assessed, and larger ones. {source}"
    return {"description": description, **spec, "rules": [*map(block, spec["rules"])]}


def _sizes(first: int, size: int) -> list[int]:
    """In subjects of `size` samples."""
    sizes, last = [first], min(max(2 * first, _LARGE_SAMPLE), limits.SAMPLE_SIZE // size)
    while sizes[-1] < last:
        sizes.append(min(math.ceil(sizes[-1] * _GROWTH), last))
    return sizes


def write(spec: Block, path: str | PathLike[str]) -> None:
    try:
        Path(path).expanduser().write_bytes(as_yaml(spec).encode())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _stand_in(
    problem: Problem, c: float, is_counted: bool, subjects: Any
) -> Callable[[float], Block]:
    """A model as large as the table, for any difficulty from 0 to 1."""
    space, values = problem.trained.setting.space, problem.table.values
    size = (space if problem.final.setting.space.discrete else problem.final.setting.space).size
    model: Block = {"kind": "zipf", "bins": size}
    if is_counted:
        informative = len(problem.columns) if problem.selects else math.ceil(size / 100)
        model = models.counts_like(problem) | {"informative": informative}
    elif not space.discrete:
        informative = len(problem.columns) if problem.selects else size
        model = {"kind": "gaussian", "features": size, "informative": informative}
    if size >= _MANY_FEATURES and not space.discrete:
        model["test_points"] = _FEW_TESTS

    def of_difficulty(difficulty: float) -> Block:
        # No model does worse than always naming the larger class.
        signal = {"bayes_error": models.rounded((0.02 + 0.96 * difficulty) * min(c, 1 - c))}
        if is_counted:
            signal = {"fold_change": models.rounded(16 ** ((1 - difficulty) ** 2))}
        whole = model | signal | {"c": c}
        if subjects:
            whole = {"kind": "clustered", **subjects, "base": whole}
        if problem.trained.setting.has_gaps:
            share = models.rounded(np.isnan(values).mean())
            whole = {"kind": "incomplete", "share": share, "base": whole}
        return whole

    return of_difficulty


def _difficulty_for(
    error: float, spec: Block, model: Callable[[float], Block], trials: int
) -> float:
    """The one at which the rule's mean error is `error`, which includes the cost of training."""
    low, high, errors = 0.0, 1.0, np.empty(trials)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        cell = prepare(spec | {"model": model(middle)}).cells[0]
        simulate(cell, range(trials), {Column("true_error", (0,), TrueError()): errors})
        low, high = (middle, high) if np.nanmean(errors) < error else (low, middle)
    return (low + high) / 2


def _evenly_cut(rule: Rule) -> Rule:
    """With the cuts that give a standard normal feature equally likely levels."""
    from scipy.special import ndtri

    steps, base = links(rule)
    if not isinstance(base, Binned):
        return rule
    cuts = ndtri(np.arange(1, len(base.cuts) + 1) / (len(base.cuts) + 1)).round(3).tolist()
    return chain(steps, base.model_copy(update={"cuts": tuple(cuts)}))
