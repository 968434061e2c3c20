"""Bounds on errors and on error estimates. Each function states when its bound holds."""

from simlab.science.exact.bounds import (
    bayes_rms,
    excess_error,
    glick_excess_error,
    glick_rate,
    glick_resub_shortfall,
    holdout_rms,
    loo_rms,
    resub_rms,
    resub_variance,
)

__all__ = [
    "bayes_rms",
    "excess_error",
    "glick_excess_error",
    "glick_rate",
    "glick_resub_shortfall",
    "holdout_rms",
    "loo_rms",
    "resub_rms",
    "resub_variance",
]
