"""The base classes of a user's own kinds, and the checks to run on them."""

from simlab.science.adapters.estimators import SimpleEstimator
from simlab.science.adapters.intervals import SimpleInterval
from simlab.science.adapters.joint_models import JointModel
from simlab.science.adapters.measures import SimpleMeasure
from simlab.science.adapters.models import SimpleModel
from simlab.science.adapters.outputs import SimpleOutput
from simlab.science.adapters.rules import SimpleRule
from simlab.science.adapters.significance import SimpleTest
from simlab.science.adapters.steps import SimpleStep
from simlab.science.classifiers.linear import LinearClassifiers, LogisticClassifiers
from simlab.science.classifiers.wrappers import Wrapper
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.responses import Responses
from simlab.science.core.sampling import Space
from simlab.science.estimators.base import Estimator
from simlab.science.intervals.base import Interval
from simlab.science.measures.base import MeanMeasure, Measure
from simlab.science.methods import Rule
from simlab.science.models.discrete import FixedDiscreteModel
from simlab.science.significance.base import Test
from simlab.workflows.checks.estimators import check_estimator
from simlab.workflows.checks.measures import check_measure
from simlab.workflows.checks.models import check_model
from simlab.workflows.checks.rules import check_rule, check_step
from simlab.workflows.checks.significance import check_test

__all__ = [
    "Classifiers",
    "Estimator",
    "FixedDiscreteModel",
    "Interval",
    "JointModel",
    "LinearClassifiers",
    "LogisticClassifiers",
    "MeanMeasure",
    "Measure",
    "Responses",
    "Rule",
    "SimpleEstimator",
    "SimpleInterval",
    "SimpleMeasure",
    "SimpleModel",
    "SimpleOutput",
    "SimpleRule",
    "SimpleStep",
    "SimpleTest",
    "Space",
    "Test",
    "Wrapper",
    "check_estimator",
    "check_measure",
    "check_model",
    "check_rule",
    "check_step",
    "check_test",
]
