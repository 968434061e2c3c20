"""What must hold of any model."""

from typing import Any

from simlab.science.adapters.drift import changing_population
from simlab.science.core.kinds import built_in
from simlab.science.models.base import Model
from simlab.science.models.clustered import Clustered
from simlab.spec.study import prepare
from simlab.workflows.checks.studies import check_reproducible, naming


def check_model(model: Any) -> None:
    """Try a model in a small study, to find the usual faults.

    Its population must not change between the calls that draw a trial's sample and its test points.
    It must also give the same values in any batch of trials, and in a second run.

    Parameters
    ----------
    model : dict or Model
        The model, as a spec would give it.

    Raises
    ------
    AssertionError
        At the first fault, which the message describes.

    Examples
    --------
    >>> from simlab.extending import SimpleModel, check_model
    >>> class Fickle(SimpleModel):
    ...     def points(self, label, count, rng):
    ...         effects = rng.normal(size=5)
    ...         return label * effects + rng.normal(size=(count, 5))
    >>> check_model(Fickle())
    Traceback (most recent call last):
    AssertionError: `fickle` draws from another population in each call of `points`, ...
    """
    model = Model.parse(model)
    rule: Any = built_in("rule", "histogram" if model.space.discrete else "nearest_mean")
    if model.may_have_gaps:
        steps = [built_in("step", "impute")]
        rule = {"kind": built_in("rule", "pipeline"), "steps": steps, "base": rule}
    n = 20 * max(part.size if isinstance(part, Clustered) else 1 for part in model.with_parts())
    study = prepare({"model": model, "sample": {"n": n}, "rules": [rule]})
    if fault := changing_population(model):
        raise AssertionError(fault)
    with naming(model.kind, study):
        check_reproducible(study)
