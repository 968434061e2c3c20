"""The built-in kinds as classes: `from simlab.kinds import Zipf, Obc, Auc`."""

from simlab.science.adapters.scikit_learn import Sklearn
from simlab.science.core.fields import Beta
from simlab.science.core.sampling import Sampling
from simlab.science.estimators.bayes import Bayes
from simlab.science.estimators.bolstered import Bolstered
from simlab.science.estimators.bootstrap import Boot0, Boot632, Boot632Plus, Optimism
from simlab.science.estimators.cross_validation import Cv, Loo, Lpo
from simlab.science.estimators.holdout import Holdout, Subsampling
from simlab.science.estimators.plug_in import PlugInEstimate
from simlab.science.estimators.resubstitution import Resub
from simlab.science.measures.auc import Auc
from simlab.science.measures.calibration import CalibrationIntercept, CalibrationSlope
from simlab.science.measures.cost import Cost
from simlab.science.measures.losses import Brier, LogLoss
from simlab.science.measures.rates import BalancedError, Npv, Ppv, Sensitivity, Specificity
from simlab.science.models.dataset.model import Dataset
from simlab.science.models.discrete import Discrete
from simlab.science.models.gaussian.model import Gaussian
from simlab.science.models.logic import Logic
from simlab.science.models.zipf import Zipf
from simlab.science.priors.calibrated import Calibrated
from simlab.science.priors.dirichlet import Dirichlet
from simlab.science.priors.normal_wishart.prior import NormalWishart
from simlab.science.rules.binned import Binned
from simlab.science.rules.discriminants.rules import Lda, NearestMean, Qda
from simlab.science.rules.ensembles import Bagging, Jackknife
from simlab.science.rules.histogram import Histogram
from simlab.science.rules.majority import Majority
from simlab.science.rules.max_mean_accuracy import MaxMeanAccuracy
from simlab.science.rules.posterior.rules import Obc, PlugIn, Scobc
from simlab.science.rules.selection import ShapiroWilk, Ttest

__all__ = [
    "Auc",
    "Bagging",
    "BalancedError",
    "Bayes",
    "Beta",
    "Binned",
    "Bolstered",
    "Boot0",
    "Boot632",
    "Boot632Plus",
    "Brier",
    "Calibrated",
    "CalibrationIntercept",
    "CalibrationSlope",
    "Cost",
    "Cv",
    "Dataset",
    "Dirichlet",
    "Discrete",
    "Gaussian",
    "Histogram",
    "Holdout",
    "Jackknife",
    "Lda",
    "LogLoss",
    "Logic",
    "Loo",
    "Lpo",
    "Majority",
    "MaxMeanAccuracy",
    "NearestMean",
    "NormalWishart",
    "Npv",
    "Obc",
    "Optimism",
    "PlugIn",
    "PlugInEstimate",
    "Ppv",
    "Qda",
    "Resub",
    "Sampling",
    "Scobc",
    "Sensitivity",
    "ShapiroWilk",
    "Sklearn",
    "Specificity",
    "Subsampling",
    "Ttest",
    "Zipf",
]
