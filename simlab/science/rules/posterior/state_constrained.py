"""Among the Bayes classifiers of single states, the one of least expected error."""

import numpy as np

from simlab.science.core.classifiers import Classifiers
from simlab.science.priors.normal_wishart.densities import Density, likelier_class, mean_state
from simlab.science.priors.normal_wishart.posterior import Posterior
from simlab.science.priors.normal_wishart.spread import InverseCovariance
from simlab.science.rules.posterior.linear_rule import best_linear_classifiers
from simlab.science.rules.posterior.state_search import StateSearch

MOST_FEATURES = 20


def best_state_classifiers(posterior: Posterior) -> Classifiers:
    if posterior.shared:
        # Every linear classifier is the Bayes classifier of some state, and no other is.
        return best_linear_classifiers(posterior)
    widths = np.stack([each.width for each in mean_state(posterior)])
    roots = np.stack([each.root for each in posterior.spreads]) * widths[..., None, None] ** 0.5
    problems = posterior.mean, roots, posterior.inflation / widths, posterior.dof
    means, whiten = posterior.mean.copy(), np.linalg.inv(roots)
    solved = {}  # With n = 0, every trial has the same problem.
    for at in zip(*np.nonzero(np.isfinite(posterior.log_odds)), strict=True):
        own = (slice(None), *at)
        c, problem = posterior.c[0][at], [np.array(each[own]) for each in problems]
        key = (c, *(each.tobytes() for each in problem))
        if key not in solved:
            solved[key] = StateSearch(posterior.structure, c, *problem).best_state()
        means[own], whiten[own] = solved[key]

    log_det, ones = -2 * np.linalg.slogdet(whiten)[1], np.ones(posterior.c[0].shape)
    zero, one = (
        Density(
            means[y],
            InverseCovariance(0 * means[y], whiten[y], 1.0, log_det[y]),
            ones,
            ones * np.inf,
        )
        for y in (0, 1)
    )
    return likelier_class(zero, one, posterior.log_odds)
