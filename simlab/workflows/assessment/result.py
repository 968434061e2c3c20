"""What `assess` finds."""

from dataclasses import dataclass, field, fields
from os import PathLike
from textwrap import fill
from typing import Any, Literal

from simlab.workflows.assessment import planning
from simlab.workflows.assessment.cautions import listed
from simlab.workflows.assessment.problem import Problem

Interval = tuple[float, float]


@dataclass(frozen=True, repr=False)
class Assessment:
    """One classifier, its error estimates and their accuracy. Printing it gives a report."""

    n: int
    n0: int
    n1: int
    class0: str
    """The label of class 0, as the table spells it."""
    class1: str
    features: tuple[str, ...]
    """Those that the classifier uses."""
    candidates: int
    """How many features they were selected from."""
    bins: int | None
    """None if the features are continuous."""
    rule: dict[str, Any]
    prior: dict[str, Any]
    """The prior in force, as a block of a spec."""
    calibration: dict[str, float] | None
    """The `nu`, `kappa` and `scale` that a calibrated prior found for the features in use."""
    estimates: dict[str, float]
    rms: dict[str, float]
    """Of each estimate, given this sample."""
    conditional_rms: float
    """The `rms` of `bayes`."""
    interval: Interval
    """For the true error."""
    level: float
    basis: Literal["posterior", "cross-validation"]
    """Where `rms` and `interval` come from."""
    cross_validated_interval: Interval
    """One that needs no prior, from a beta law. It is mostly wider than it need be."""
    recommended: dict[str, Any]
    """What to quote without a prior: an `estimator`, its `estimate`, and an `interval`."""
    bounds: dict[str, float]
    """Distribution-free bounds on the RMS over all samples of this size, where one is known."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    _problem: Problem = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The record that `--format json` prints."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}

    def records(self) -> list[dict[str, Any]]:
        """A row for each estimator."""
        return [
            {
                "estimator": name,
                "estimate": estimate,
                "rms": self.rms[name],
                "bound": self.bounds.get(name),
            }
            for name, estimate in self.estimates.items()
        ]

    def spec(self) -> dict[str, Any]:
        """A study of samples like this one, at this size and larger ones along the axis `n`."""
        return planning.study(self._problem, self.estimates["cv"])

    def write_spec(self, path: str | PathLike[str]) -> None:
        """Save `spec` as YAML."""
        planning.write(self.spec(), path)

    def __repr__(self) -> str:
        header = f"{'estimator':12} {'estimate':>8} {'RMS':>6}  distribution-free bound on the RMS"
        rows = [
            f"{row['estimator']:12} {row['estimate']:8.3f} {row['rms']:6.3f}"
            + ("" if row["bound"] is None else f"  {row['bound']:.3f}")
            for row in self.records()
        ]
        return "\n".join([*_aligned(self._setting()), "", header, *rows, "", *self._verdict()])

    def _setting(self) -> dict[str, str]:
        features = listed(self.features, most=20 if len(self.features) <= 20 else 5)
        if len(self.features) < self.candidates:
            features += f"; selected from {self.candidates:,}"
        space = "continuous" if self.bins is None else f"discrete, {self.bins:,} bins"
        prior = _inline(self.prior)
        if self.calibration:
            prior += f", which finds {_inline(self.calibration)}"
        elif not self._problem.final.setting.prior:
            prior += ", non-informative"
        return {
            "samples": f"{self.n:,}",
            "class 0": f"{self.class0} ({self.n0:,} samples)",
            "class 1": f"{self.class1} ({self.n1:,} samples)",
            "features": f"{features} ({space})",
            "rule": _inline(self.rule),
            "prior": prior,
        }

    def _verdict(self) -> list[str]:
        tested = "{:.3f} to {:.3f}".format(*self.recommended["interval"])
        level = f"{100 * self.level:g}%"
        if self.basis == "cross-validation":
            return [
                f"True error: {tested} ({level} interval).",
                "The interval and the RMS come from cross-validation, not from the prior.",
            ]
        return [
            "True error: {:.3f} to {:.3f}".format(*self.interval)
            + f" ({level} credible interval).",
            f"Without the prior, by cross-validation: {tested}.",
        ]


def _aligned(lines: dict[str, str]) -> list[str]:
    return [
        fill(text, 100, initial_indent=f"{key:10}", subsequent_indent=" " * 10)
        for key, text in lines.items()
    ]


def _inline(value: Any) -> str:
    """As a spec would have it, with long lists cut short."""
    if isinstance(value, dict):
        if list(value) == ["kind"]:
            return str(value["kind"])
        return "{" + ", ".join(f"{key}: {_inline(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{listed([_inline(each) for each in value], most=8)}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.4g}" if isinstance(value, float) else str(value)
