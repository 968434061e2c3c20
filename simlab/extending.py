"""The base classes of a user's own models, rules and estimators."""

from simlab.science.adapters.estimators import SimpleEstimator
from simlab.science.adapters.models import SimpleModel
from simlab.science.adapters.rules import SimpleRule
from simlab.science.classifiers.linear import LinearClassifiers
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.sampling import Space
from simlab.science.estimators.base import Estimator
from simlab.science.models.discrete import FixedDiscreteModel
from simlab.science.rules.base import Rule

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
