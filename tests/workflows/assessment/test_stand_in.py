import numpy as np
import pandas as pd

import simlab
from tests.helpers import assert_mean, simulate_in_memory


def test_the_rule_has_its_cross_validated_error_on_the_stand_in():
    generator, labels = np.random.default_rng(3), np.arange(40) % 2
    genes = generator.normal(size=(40, 200)) + 1.2 * np.outer(labels, np.arange(200) < 5)
    table = pd.DataFrame(genes).add_prefix("gene").assign(outcome=labels)
    found = simlab.assess(table, "outcome", select=5)
    spec, cv = found.spec(), found.estimates["cv"]
    errors = simulate_in_memory(spec | {"sweep": {"n": [40]}}, 1000, first=1000)["true_error"][0]
    assert spec["model"]["bayes_error"] < cv
    assert_mean(errors, cv, reference_se=errors.std() / 200**0.5)
