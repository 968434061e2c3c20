"""The base classes of a user's own models, rules and estimators."""

from simlab.science.classifiers import Classifiers
from simlab.science.continuous.classifiers import LinearClassifiers
from simlab.science.estimators.base import Estimator
from simlab.science.estimators.simple import SimpleEstimator
from simlab.science.models.discrete import FixedDiscreteModel
from simlab.science.models.simple import SimpleModel
from simlab.science.rules.base import Rule
from simlab.science.rules.simple import SimpleRule
from simlab.science.setting import Space

__all__ = [
    "Classifiers",
    "Estimator",
    "FixedDiscreteModel",
    "LinearClassifiers",
    "Rule",
    "SimpleEstimator",
    "SimpleModel",
    "SimpleRule",
    "Space",
]
