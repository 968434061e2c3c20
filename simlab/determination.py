"""The binary coefficient of determination: of a model, of a sample and of a stored study.

CoD = 1 − ε/ε₀, where ε is the error with the predictors and ε₀ the error without. To search a
table for predictor sets, use `simlab.cod`.
"""

from simlab.analysis.cod import cod_trials, summarize_cod
from simlab.science.cod.definitions import cod_from_errors
from simlab.workflows.cod.search import edge_list
from simlab.workflows.cod.values import estimate_cod, imp_score, true_cod

__all__ = [
    "cod_from_errors",
    "cod_trials",
    "edge_list",
    "estimate_cod",
    "imp_score",
    "summarize_cod",
    "true_cod",
]
