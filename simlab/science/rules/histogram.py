"""The discrete histogram rule (Braga-Neto, eq. 3)."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator

from simlab.science.classifiers import Classifiers
from simlab.science.discrete.classifiers import BinClassifiers
from simlab.science.discrete.samples import BinDecision, training_counts
from simlab.science.rules.base import Rule
from simlab.science.samples import TrainingSets
from simlab.science.setting import Setting


def _unquote(given: Any) -> Any:
    return int(given) if given in ("0", "1") else given


class Histogram(Rule):
    """Each bin takes the class that most of its training points have."""

    kind: ClassVar[str] = "histogram"

    ties: Annotated[Literal[0, 1, "random"], BeforeValidator(_unquote)] = 0
    """The class of a tied or empty bin; `random` tosses one coin a bin a fit."""

    def check(self, setting: Setting) -> None:
        self.require_space(setting, discrete=True)

    def bin_decision(self, setting: Setting) -> BinDecision | None:
        if self.ties == "random":
            return None
        compare = np.greater_equal if self.ties else np.greater
        return lambda counts: compare(counts.v, counts.u)

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        if self.ties != "random":
            return super().fit(training, setting)
        counts = training_counts(training)
        heads = training.streams.child("ties").uniform(setting.space.size).T < 0.5
        labels = np.ascontiguousarray(counts.v + heads > counts.u)
        return BinClassifiers(labels.reshape(-1, *training.shape))
