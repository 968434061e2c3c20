"""Tiny studies with code of their own."""

import json

SPEC = {
    "plugins": ["mine.py"],
    "trials": 4,
    "model": {"kind": "dirichlet", "bins": 2},
    "sample": {"n": 4},
    "rules": ["histogram"],
}
ESTIMATOR = """
import os, pathlib, random, time
import numpy as np
from simlab.extending import SimpleEstimator

class Mine(SimpleEstimator):
    def estimate_one(self, X, y, predict, refit, rng):
        {body}
"""


def write_plugin_spec(folder, plugin, **changes):
    (folder / "mine.py").write_text(plugin)
    (folder / "spec.yaml").write_text(json.dumps(SPEC | changes))
    return folder / "spec.yaml"


def estimating(folder, body, **changes):
    """A spec with the estimator `mine`, whose `estimate_one` is this one line."""
    plugin = ESTIMATOR.format(body=body)
    return write_plugin_spec(folder, plugin, estimators=["resub", "mine"], **changes)
