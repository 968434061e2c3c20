"""The attributes of an `Assessment`, which documents them. The report's words are made of these."""

from dataclasses import dataclass, field
from typing import Any, Literal

from simlab.workflows.assessment.performance import Performance, Span


@dataclass(frozen=True, repr=False)
class Findings:
    label: str
    n: int
    n0: int
    n1: int
    class0: str
    class1: str
    classes: dict[str, int]
    features: tuple[str, ...]
    candidates: int
    bins: int | None
    rule: dict[str, Any]
    prior: dict[str, Any]
    calibration: dict[str, float] | None
    estimates: dict[str, float]
    unsuited: dict[str, str]
    rms: dict[str, float]
    conditional_rms: float | None
    interval: Span
    level: float
    basis: Literal["posterior", "cross-validation"]
    recommended: dict[str, Any]
    judged_by: str
    baseline: float
    beats_baseline: bool
    p_value: float
    shuffles: dict[str, int]
    comparison: dict[str, Any] | None
    measures: dict[str, float]
    intervals: dict[str, Span]
    class_errors: dict[str, float]
    confusion: list[list[float]]
    selection: dict[str, float]
    subjects: int | None
    bounds: dict[str, float]
    test: dict[str, Any] | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    _performance: Performance = field(compare=False)

    @property
    def _has_rms(self) -> bool:
        return self.basis == "cross-validation" or "bayes" not in self.unsuited
