"""A table as a cell of one trial, whose sample is given and whose truth is unknown."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from simlab import limits
from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.adapters.scikit_learn import Sklearn, SklearnStep
from simlab.science.batch import Batch
from simlab.science.cell import Cell
from simlab.science.classifiers.mapped import Mapped
from simlab.science.core.classifiers import Choice, Classifiers, NotGivenError
from simlab.science.core.fields import Shares, check_shares, class_count, simplest_shares
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space, class_weights
from simlab.science.estimators.trained import Trained
from simlab.science.methods import Rule
from simlab.science.models.base import Model
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import Prior, belief_in, setting_of
from simlab.science.rules.features import Binned
from simlab.science.steps.features import Filling, Impute, Logarithms
from simlab.science.steps.pipeline import chain
from simlab.science.steps.selection import Selector
from simlab.science.tuning.stepwise import Backward
from simlab.spec.document import Origin, under
from simlab.tables import Table
from simlab.workflows.assessment.inputs import completed, imputes

T = TypeVar("T")


class _Observed(Model):
    """The population of which one sample has been seen."""

    sample: Any
    c: Any
    levels: tuple[int, ...]

    @property
    def space(self) -> Space:
        bins = self.sample.bins
        return Space(discrete=bins is not None, size=bins or self.sample.features.shape[2])

    @property
    def class_probability(self) -> Shares:
        return self.c

    @property
    def declared_levels(self) -> tuple[int, ...]:
        return self.levels

    @property
    def may_have_gaps(self) -> bool:
        return bool(np.isnan(self.sample.features).any())

    def identity(self) -> dict[str, Any]:
        return {}  # the sample has streams of its own

    def draw(self, *_: Any, **__: Any) -> tuple[Any, Sample]:
        return None, self.sample


@dataclass(frozen=True)
class Problem:
    table: Table
    order: Ints
    """The table's row of each point of the sample."""
    rule: Rule
    """As the user gave it. The cell's rule also fills the gaps, if this one does not."""
    cell: Cell
    c: Shares | None
    """P(class 0) or that of each class, where the class sizes were fixed by design."""

    @property
    def shares(self) -> Floats | None:
        return class_weights(self.c)

    @cached_property
    def trained(self) -> Trained:
        """The whole procedure, which resampling repeats."""
        return Batch(self.cell, range(1), frozenset([(0, "labels")])).trained(0)

    @cached_property
    def final(self) -> Trained:
        """The finished classifier on the points that the prior speaks of.

        Those are the bins of `binned`, or else the features with their gaps filled and after any
        logarithms that come first. It is not for refits.
        """
        sample, fitted = self.trained.sample, self.trained.classifiers
        points, setting = sample.features, replace(self.cell.setting, has_gaps=False)
        binned = self.rule if isinstance(self.rule, Binned) else None
        while isinstance(fitted, Mapped) and (
            points.ndim > 2 if binned else isinstance(fitted.mapping, Filling | Logarithms)
        ):
            points, fitted = fitted.mapping(points), fitted.classifiers
        if binned:
            setting = binned.discrete_setting(setting)
            sample = sample.but(features=points, bins=setting.space.size, groups=None)
        return Trained(self.rule, sample.but(features=completed(points)), setting, fitted=fitted)

    def parts(self, sort: Callable[..., T]) -> Iterator[T]:
        """The rules or the steps of one sort in the procedure."""
        return (part for part in self.trained.rule.with_parts() if isinstance(part, sort))  # type: ignore[arg-type, misc]

    def gives(self, need: Need) -> bool:
        try:
            self.trained.training_responses(need)
        except NotGivenError:
            return False
        return True

    @cached_property
    def columns(self) -> list[int]:
        """Of the features that the classifier uses; after selection, the best first."""
        (selected,) = selections(self.trained.classifiers, 1)
        return list(range(len(self.table.features))) if selected is None else selected.tolist()

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(self.table.features[column] for column in self.columns)

    @cached_property
    def selects(self) -> bool:
        """Whether the rule looks at the labels to choose among the features."""
        size = self.cell.setting.space.size
        return any(
            part.features < size if isinstance(part, Selector) else _selects(part)
            for part in self.rule.with_parts()
        )


def selections(classifiers: Classifiers, sets: int) -> list[Ints | None]:
    """The columns that each set's classifier selected, if it did."""
    form = classifiers.form()
    if form.features is not None:
        selected = form.features.reshape(-1, form.features.shape[2])
        return list(np.broadcast_to(selected, (sets, selected.shape[1])))
    if isinstance(form, Choice):
        options = [selections(option, sets) for option in form.options]
        return [options[winner][place] for place, winner in enumerate(form.chosen.flat)]
    return [None] * sets


def sklearn_parts(part: Any) -> list[Any]:
    """The objects of scikit-learn in a rule or a step, nested ones too."""
    if not isinstance(part, Sklearn | SklearnStep):
        return []
    from simlab.science.adapters.sklearn_objects import build_classifier, build_step, nested_objects

    build = build_classifier if isinstance(part, Sklearn) else build_step
    return list(nested_objects(build(part.estimator, part.params)))


def _selects(part: Any) -> bool:
    """A selector of scikit-learn has `get_support`."""
    return isinstance(part, Backward) or any(
        hasattr(each, "get_support") for each in sklearn_parts(part)
    )


def pose(
    table: Table, rule: Rule, prior: Prior | None, origin: Origin, c: Shares | None, seed: int
) -> Problem:
    """Check that the parts fit together."""
    sample, order = _as_sample(table, rule, Streams.at(f"assess {seed}", np.arange(1)))
    if sample.n > limits.SAMPLE_SIZE:
        raise InputError(f"{sample.n:,} samples are past the limit of {limits.SAMPLE_SIZE:,}")
    stated = prior.c if prior and "c" in prior.model_fields_set else c
    with origin.explaining():
        if c is not None and stated != c:
            raise InputError("differs from the `c` that is given beside the prior", ("c",))
    sampling, sizes = Sampling(n=sample.n), sample.class_sizes[:, 0].tolist()
    if c is not None:
        check_shares(c, sample.classes)
        sampling = Sampling(n=sample.n, scheme="stratified", sizes=sizes)
    # A rule that takes c as known, such as Hughes', is told the sample's shares.
    if not isinstance(stated, float | tuple) or class_count(stated) != sample.classes:
        stated = simplest_shares(tuple(size / sample.n for size in sizes))
    levels = tuple(len(each or ()) for each in table.levels) if sample.bins else ()
    model = _Observed(sample=sample, c=stated, levels=levels)
    setting = setting_of(model, sampling, prior)
    with origin.explaining():
        if prior and isinstance(rule, Binned):
            rule, setting = rule.model_copy(update={"prior": prior}), replace(setting, prior=None)
            belief_in(rule.discrete_setting(setting))
        belief_in(setting)
    filling = [Impute()] if setting.has_gaps and not imputes(rule) else []
    with under("rule"):
        rule.check_in(filling[0].after(setting) if filling else setting)
        if steps := rule.split_off_steps()[0]:
            raise InputError(
                f"`{steps[-1].kind}` with `once` would test the rule on points made from those "
                "that trained it; leave `once` out, or study its effect with `simlab run`"
            )
    return Problem(
        table, order, rule, Cell(seed, 1, model, setting, (chain(filling, rule),), ()), c
    )


def _as_sample(table: Table, rule: Rule, streams: Streams) -> tuple[Sample, Ints]:
    """The points are in an order of their own, so that sorting the spreadsheet changes no fold."""
    assert table.labels is not None
    subjects = np.unique(table.groups or [""] * len(table.labels), return_inverse=True)[1]
    if table.is_discrete and not isinstance(rule, Binned):
        try:
            bins, count = table.bins()
        except InputError as error:  # too many, whether or not the user asked to discretize
            raise InputError(f"{error}, or with `select`") from None
        order = np.lexsort((subjects, bins, table.labels))
        points: NDArray[Any] = bins[order]
    else:
        known = np.nan_to_num(table.values)
        order = np.lexsort([subjects, known[:, 0], known.sum(axis=1), table.labels])
        points, count = table.values[order], None
    has_repeats = table.groups and subjects.max() + 1 < len(subjects)
    sample = Sample(
        points[None],
        table.labels[order][None],
        streams,
        len(table.classes),
        bins=count,
        groups=subjects[order][None] if has_repeats else None,
    )
    return sample, order
