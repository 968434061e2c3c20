"""Tests that are written for one sample at a time."""

from __future__ import annotations  # so that `help` shows the types by their short names

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.adapters.estimators import OneTrial
from simlab.science.adapters.one_sample import Predict, as_matrix, checked_number
from simlab.science.estimators.trained import Trained
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.significance.base import Test

Refit = Callable[..., Predict]


class SimpleTest(Test):
    """The base class of a test that sees one sample at a time. Define `p_value_one`.

    Examples
    --------
    >>> from scipy.stats import ttest_rel
    >>> from simlab.extending import SimpleTest, check_test
    >>> class PairedMargins(SimpleTest):
    ...     def p_value_one(self, X, y, groups, refit, refits, rng):
    ...         train, sign = groups % 2 == 0, 2 * y - 1
    ...         own, other = (
    ...             each(X[train], y[train]).decision_function(X[~train]) * sign[~train]
    ...             for each in (refit, refits[self.against])
    ...         )
    ...         return ttest_rel(own.clip(-1, 1), other.clip(-1, 1)).pvalue
    >>> tests = [PairedMargins(against="lda")]
    """

    __public__ = ("p_value_one", "check")

    @abstractmethod
    def p_value_one(
        self,
        X: NDArray[Any],
        y: Ints,
        groups: Ints,
        refit: Refit,
        refits: Mapping[str, Refit],
        rng: np.random.Generator,
    ) -> float:
        """Find the p-value of one rule on one sample.

        Parameters
        ----------
        X : ndarray of shape (n, features)
            The points, in random order. On a discrete model, the one column is the bin number.
        y : ndarray of shape (n,)
            Their classes, as integers from 0.
        groups : ndarray of shape (n,)
            Their subjects, numbered from 0 in random order. Without subjects, all differ.
        refit : callable
            `refit(X, y, groups=None)` trains the rule that is tested, and returns a classifier with
            the methods `predict`, `decision_function` and `predict_proba`.
        refits : mapping of str to callable
            The same for every rule of the study, by its label.
        rng : numpy.random.Generator
            The source of any randomness that the test needs. It is the same for every rule.

        Returns
        -------
        float
            The p-value, or NaN if this sample has none.
        """

    def p_values(self, trained: Trained, rules: Mapping[str, Trained]) -> Floats:
        sample, found = trained.dealt, []
        streams = sample.streams.child(f"test {self.kind}")
        for trial in range(len(sample)):
            rng = streams.generator(trial)
            rows, groups = rng.permutation(sample.n), rng.permutation(sample.subject_count)
            groups = groups if sample.groups is None else groups[sample.groups[trial, rows]]
            X, y = as_matrix(sample.features[trial, rows]), sample.labels[trial, rows].astype(int)
            refits = {label: OneTrial(each, trial).refit for label, each in rules.items()}
            p_value = self.p_value_one(X, y, groups, refits[trained.rule.label], refits, rng)
            found.append(checked_number(p_value, self.label))
        return np.array(found, float)
