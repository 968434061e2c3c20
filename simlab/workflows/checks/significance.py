"""What must hold of any test."""

from typing import Any

from simlab.science.core.kinds import built_in
from simlab.science.significance.base import Test
from simlab.workflows.checks.studies import MODELS, SAMPLES, accepted, check_reproducible, naming

_USUAL_RULES = ("lda", "knn"), ("histogram", "majority")


def check_test(test: Any, model: Any = None, rules: Any = None) -> None:
    """Try a test in a few small studies, to find the usual faults.

    The test must run on samples with few or no points of a class, give p-values from 0 to 1 that
    are the same in any batch of trials, and leave the sample as it was. Whether it holds its size
    is a matter for a study.

    Parameters
    ----------
    test : str, dict or Test
        The test, as a spec would give it.
    model : dict or Model, optional
        The model to try it on. By default, a Gaussian and a discrete one, if it accepts them.
    rules : list, optional
        The rules that it tests. By default, `lda` and `knn`, or `histogram` and `majority`.

    Raises
    ------
    AssertionError
        At the first fault, which the message describes.

    Examples
    --------
    >>> import numpy as np
    >>> from simlab.extending import SimpleTest, check_test
    >>> class Unseeded(SimpleTest):
    ...     def p_value_one(self, X, y, groups, refit, refits, rng):
    ...         return np.random.default_rng().random()
    >>> check_test(Unseeded())
    Traceback (most recent call last):
    AssertionError: ... a second run gives other values; ...
    """
    test = Test.parse(test)
    usual = ([built_in("rule", name) for name in pair] for pair in _USUAL_RULES)
    specs = [
        {"model": each, "sample": sample, "rules": chosen, "tests": [test]}
        for chosen in (usual if rules is None else [rules])
        for each in (MODELS if model is None else [model])
        for sample in SAMPLES
    ]
    for study in accepted(specs):
        with naming(test.label, study):
            check_reproducible(study)
