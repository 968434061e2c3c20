"""Keys that users know from other tools lead to the right key, not to a near spelling."""

import pytest

import simlab
from simlab.spec.study import prepare


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ({"kind": "gaussian", "mean1": 1, "prevalence": 0.1}, "1 minus the prevalence"),
        ({"kind": "gaussian", "auc": 0.8}, "with `bayes_error`"),
        ({"kind": "logistic", "auc": 0.8, "covariance": {"rho": 0.3}}, "in each correlated group"),
    ],
)
def test_the_message_says_what_to_write(model, advice):
    with pytest.raises(simlab.InputError, match=advice):
        prepare({"model": model | {"features": 3}, "sample": {"n": 10}, "rules": ["lda"]})
