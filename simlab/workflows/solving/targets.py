"""What `solve` aims at: bounds on a statistic of some values that each trial has."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from simlab.analysis.laws import SAME_VALUE
from simlab.analysis.measures import OF_ERROR, OF_OTHERS
from simlab.analysis.moments import PairSums, Statistic
from simlab.analysis.summary import STATISTICS
from simlab.analysis.sums import mean
from simlab.errors import InputError, unknown
from simlab.science.cell import Cell
from simlab.science.core.kinds import SpecBlock
from simlab.science.measures.base import ERROR_RATE
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.outputs.base import Column, Output
from simlab.spec.study import Study
from simlab.variables import ERROR, METRICS
from simlab.workflows.solving.curve import Bounds
from simlab.workflows.solving.search import Estimate

# These are at their worst when all the trials without a value lie at one of the measure's limits.
_WORST_AT_A_LIMIT = {"true_mean", "optimal_error_mean", "estimate_mean", "bias", "rms"}
_FEW, _UNDER_HALF = 0.01, 0.49
_P_VALUES = "p_value_mean"

Share = Annotated[float, Field(gt=0, lt=1)]
Label = Annotated[str, Field(coerce_numbers_to_str=True)]
Reduction = Callable[[Floats, Ints | None], tuple[float, float]]
"""A statistic and its standard error, from (values of a trial, trials) and their distributions."""


class _Power(SpecBlock):
    __sweepable__ = False

    power: Share
    alpha: Share = 0.05
    test: Label | None = None


class Target(SpecBlock):
    """Its keys are the arguments of `solve`."""

    __sweepable__ = False

    metric: str = "true_mean"
    measure: Label | None = None
    test: Label | None = None
    against: Label | None = None
    at_most: float | None = None
    at_least: float | None = None
    between: tuple[float, float] | None = None
    equals: float | None = None
    chance: Share | None = None

    @classmethod
    def parse(cls, given: Any) -> Self:
        if not (isinstance(given, Mapping) and given.keys() & {"power", "alpha", "test"}):
            return cls.model_validate(given)
        if others := [key for key in given if key in cls.model_fields.keys() - {"test"}]:
            raise InputError("cannot be combined with `power`, `alpha` or `test`", (others[0],))
        asked = _Power.model_validate(given)
        return cls(metric=_P_VALUES, at_most=asked.alpha, chance=asked.power, test=asked.test)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if [self.at_most, self.at_least, self.between, self.equals].count(None) != 3:
            raise InputError("give one of `at_most`, `at_least`, `between` and `equals`")
        if self.between and self.between[0] >= self.between[1]:
            raise InputError(f"needs the lesser number first, not {self.between}", ("between",))
        if self.chance and self.equals is not None:
            raise InputError("needs bounds for a trial to be within, not `equals`", ("chance",))
        return self

    @property
    def ends(self) -> tuple[float, float]:
        if self.at_most is not None:  # a bias counts by its size
            is_size = self.metric == "bias" and self.at_most > 0
            return -self.at_most if is_size else -math.inf, self.at_most
        if self.equals is not None:
            return self.equals, self.equals
        return self.between or (float(self.at_least or 0), math.inf)

    @property
    def is_power(self) -> bool:
        return self.metric == _P_VALUES and None not in (self.at_most, self.chance)

    @property
    def column(self) -> str:
        """What the statistic is called in the answer."""
        if self.is_power:
            return "power"
        return "chance" if self.chance else "difference" if self.against else self.metric

    def __str__(self) -> str:
        if self.is_power:
            return f"power {self.chance:g} at alpha {self.at_most:g}"
        subject = self.metric if self.measure is None else f"{self.metric} of {self.measure}"
        if self.chance:
            subject = self.measure or self.metric.replace("true_mean", ERROR).removesuffix("_mean")
        parts = [
            (self.against, "less that of {}"),
            (self.at_most, "at most {:g}"),
            (self.at_least, "at least {:g}"),
            (self.between, "from {0[0]:g} to {0[1]:g}"),
            (self.equals, "equal to {:g}"),
            (self.chance, "with chance {:g}"),
        ]
        return " ".join([subject, *(text.format(x) for x, text in parts if x is not None)])

    def variables(self, study: Study) -> tuple[str, ...]:
        """Those of the study that it reads. The last has all the dimensions."""
        own = OF_OTHERS if self.measure in study.measures else OF_ERROR
        of_outputs = {
            f"{name}_{how}": name
            for name in study.variables.keys() - {*OF_ERROR[:2], *OF_OTHERS[:2]}
            for how in ("mean", "median")
            if not study.variables[name].stored_entries  # a vector has no one value
        }
        if self.metric in METRICS:
            study.check_metric(self.metric, self.measure)
            pair = STATISTICS.get(self.metric, STATISTICS["true_mean"])[0](own)
            return tuple(dict.fromkeys(map(str, pair)))
        if self.is_power and self.metric not in of_outputs:
            raise InputError("a power needs the spec to list some `tests`")
        if self.metric not in of_outputs:
            raise InputError(unknown("metric", self.metric, [*METRICS, *sorted(of_outputs)]))
        name = of_outputs[self.metric]
        study.check_measure(self.measure)
        if self.measure in study.measures and "measure" not in study.variables[name].dims:
            raise InputError(f"`{name}` is not about a measure, so leave out {self.measure!r}")
        return (name,)

    def goals(self, study: Study) -> list["Goal"]:
        """One for each rule, estimator and so on that has the metric."""
        names, cell = self.variables(study), study.cells[0]
        dims = study.variables[names[-1]].dims
        is_of_each_trial = len(names) == 1 and self.metric != "true_variance"
        if (self.chance and self.metric.endswith("_median")) or (
            (self.chance or self.against) and not is_of_each_trial
        ):
            key = "chance" if self.chance else "against"
            raise InputError(f"`{key}` is about each trial's true value, not about `{self.metric}`")
        choices = {dim: _labels(cell, dim) for dim in dims}
        fixed = {}
        if "measure" in choices and self.measure in choices["measure"]:
            fixed["measure"] = str(self.measure)
            del choices["measure"]
        for dim, label in (("test", self.test), ("rule", self.against)):
            if label not in (None, *choices.get(dim, ())):
                raise InputError(unknown(dim, label, choices.get(dim, ())))
        if self.test is not None:
            choices["test"] = [self.test]
        if self.against is not None:
            choices["rule"].remove(self.against)
        goals, limits = [], self._limits(study)
        for chosen in product(*choices.values()):
            labels = dict(zip(choices, chosen, strict=True))
            reads = [_Read(name, study.variables[name], labels | fixed) for name in names]
            if self.against is not None:
                reads.append(replace(reads[0], labels=labels | fixed | {"rule": self.against}))
            has_meaning = (reads[0].column(each).has_meaning(each) for each in study.cells)
            if not self.is_power or any(has_meaning):  # no rule is tested against itself
                goals.append(Goal(self, labels, reads, limits))
        if not goals:
            cause = f"no other rule to compare with {self.against}"
            raise InputError(f"there is {cause if self.against else 'no rule that the test suits'}")
        return goals

    def _limits(self, study: Study) -> tuple[float, float]:
        """The least and the greatest that a trial's value can be."""
        if self.metric not in METRICS:
            return -math.inf, math.inf
        limits = [
            measure.limits_for(cell.setting.classes)
            for cell in study.cells
            for measure in cell.measures
            if measure.label == self.measure
        ]
        lows, highs = zip(*limits or [ERROR_RATE.limits], strict=True)
        return min(lows), max(highs)


def _labels(cell: Cell, dim: str) -> list[str]:
    return [each.label for each in cell.along(dim)]


@dataclass(frozen=True)
class _Read:
    """One value of a trial. It is found by its labels, since `estimators: all` varies with n."""

    variable: str
    output: Output
    labels: dict[str, str]

    def column(self, cell: Cell) -> Column:
        position = (_labels(cell, dim).index(self.labels[dim]) for dim in self.output.dims)
        return Column(self.variable, tuple(position), self.output)


@dataclass(frozen=True)
class Goal:
    """A target for one rule and estimator."""

    target: Target
    labels: dict[str, str]
    reads: Sequence[_Read]
    limits: tuple[float, float]

    @property
    def bounds(self) -> Bounds:
        target = self.target
        if target.chance:
            return Bounds(target.chance, math.inf)
        if target.metric.endswith("_median"):
            return Bounds(*target.ends, _UNDER_HALF)
        # Where nothing bounds the harm of trials without a value, only a few may be such.
        is_bounded = target.metric in _WORST_AT_A_LIMIT and np.isfinite(self.limits).all()
        return Bounds(*target.ends, math.inf if is_bounded and target.equals is None else _FEW)

    def estimate(self, values: Floats, distribution: Ints | None) -> Estimate:
        """From (reads, trials) values. Each trial without a value counts as the worst."""
        target, failed = self.target, int(np.count_nonzero(~np.isfinite(values).all(axis=0)))
        ways = [values, *(self._filled(values) if failed and not target.chance else ())]
        if target.against is not None:
            with np.errstate(invalid="ignore"):
                ways = [each[:1] - each[1:] for each in ways]
        reduce, shortfall = self._reduction(), self.bounds.shortfall
        found = [reduce(each, distribution) for each in ways]
        worst = max(found, key=lambda each: np.nan_to_num(shortfall(each[0]), nan=-np.inf))
        return Estimate(*worst, values.shape[1], failed)

    def _reduction(self) -> Reduction:
        if self.target.chance:
            return partial(_share_within, self.target.ends, self.target.chance)
        if self.target.metric.endswith("_median"):
            return _median
        return partial(_of_moments, STATISTICS.get(self.target.metric, (None, mean))[1])

    def _filled(self, values: Floats) -> Iterator[Floats]:
        """Each way to fill the gaps that may be the worst."""
        known = np.where(np.isfinite(values), values, np.nan)
        seen = np.stack([np.fmin.reduce(known, axis=1), np.fmax.reduce(known, axis=1)], axis=1)
        ends = np.where(np.isfinite(self.limits), self.limits, seen)
        for corner in product(*ends):
            yield np.where(np.isnan(known), np.array(corner)[:, None], known)
        if len(known) == 2:  # each value as far from the other as it can be, trial by trial
            for row, other, (low, high) in zip(known, known[::-1], ends, strict=True):
                np.copyto(row, np.where(other > (low + high) / 2, low, high), where=np.isnan(row))
            yield known


def _of_moments(
    statistic: Statistic, values: Floats, distribution: Ints | None
) -> tuple[float, float]:
    sums = PairSums.of(values[0], values[-1], np.ones(values.shape[1], bool), distribution)
    value, se = sums.estimate(statistic)
    return float(value), float(se)


def _share_within(
    ends: tuple[float, float], chance: float, values: Floats, distribution: Ints | None
) -> tuple[float, float]:
    below, above = (SAME_VALUE * (abs(end) or 1) for end in ends)  # what float32 has lost
    is_within = np.isfinite(values) & (values >= ends[0] - below) & (values <= ends[1] + above)
    share, se = _of_moments(mean, is_within.astype(float), distribution)
    # A share of 0 or 1 is not certain for having no spread.
    return share, float(np.fmax(se, math.sqrt(chance * (1 - chance) / values.shape[1])))


def _median(values: Floats, distribution: Ints | None) -> tuple[float, float]:
    """Its standard error is Woodruff's: that of the share below it, read off the quantiles."""
    is_known = np.isfinite(values)
    if is_known.sum() < 2:
        return math.nan, math.nan
    median = np.median(values[is_known])
    _, se = _of_moments(mean, np.where(is_known, values <= median, np.nan), distribution)
    low, high = np.quantile(
        values[is_known], np.nan_to_num([0.5 - 2 * se, 0.5 + 2 * se]).clip(0, 1)
    )
    return float(median), float(high - low) / 4 if se >= 0 else math.nan
