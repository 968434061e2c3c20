"""Tables for the tests of `assess`."""

import json

import numpy as np
import pandas as pd

from simlab.science.intervals.error_laws import PosteriorError
from simlab.science.priors.base import belief_in
from tests.helpers import ROOT, cli, reference


def one_sample():
    """The reference sample of 40 points in 8 bins, which are numbered from 0."""
    known = reference("discrete")["one_sample"]
    bins = np.repeat(np.tile(np.arange(8), 2), known["U"] + known["V"])
    return pd.DataFrame({"bin": bins, "label": np.repeat([0, 1], [sum(known[k]) for k in "UV"])})


def gaussian(n=40, features=3, gap=1.5, informative=None, seed=0):
    values = np.random.default_rng(seed).normal(size=(n, features))
    values[n // 2 :, :informative] += gap
    frame = pd.DataFrame(values.round(4), columns=[f"g{each}" for each in range(features)])
    return frame.assign(label=np.repeat(["healthy", "ill"], [n // 2, n - n // 2]))


def clinic(n=90, seed=0):
    """Numbers in different units, a few gaps, and categories. A third of the outcomes are poor."""
    rng, is_poor = np.random.default_rng(seed), np.arange(n) % 3 == 0
    crp = rng.normal(5 + 0.8 * is_poor)
    return pd.DataFrame(
        {
            "age": rng.normal(60 + 8 * is_poor, 10),
            "crp": np.where(rng.random(n) < 0.05, np.nan, crp),
            "sex": rng.choice(["f", "m"], n),
            "site": np.array(["colon", "lung", "skin"])[rng.binomial(2, 0.4 + 0.2 * is_poor)],
            "outcome": np.where(is_poor, "poor", "good"),
        }
    )


def made_up(name):
    """A small file of these tests, or of those of the reader."""
    return next((ROOT / "tests").rglob(name))


def saved(frame, folder, **options):
    frame.to_csv(folder / "table.csv", index=False, **options)
    return folder / "table.csv"


def assessed(*arguments):
    outcome = cli("assess", *arguments, "--format", "json")
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


def posterior_of(found):
    """The law of an assessed classifier's error, whether or not the report quotes it."""
    final = found._performance.problem.final
    return PosteriorError(belief_in(final.setting), final.sample, final.classifiers)
