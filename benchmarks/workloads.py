"""The studies that are timed."""

PRIOR_SWEEP = {
    "trials": 30_000_000,
    "model": {"kind": "dirichlet", "bins": 8, "c": {"beta": [1, 1]}},
    "sample": {"n": 20},
    "rules": ["histogram", "obc"],
    "estimators": ["resub", "loo", "bayes"],
}
RESAMPLING = {
    "trials": 1_500_000,
    "model": {"kind": "zipf", "bins": 16, "alpha": 2**0.5},
    "sample": {"n": 20, "scheme": "stratified"},
    "rules": ["histogram"],
    "estimators": ["resub", "loo", {"kind": "cv", "folds": 4, "repeats": 10}, "boot632"],
}
GAUSSIAN_LDA = {
    "trials": 200_000,
    "model": {"kind": "gaussian", "features": 10, "bayes_error": 0.2},
    "sample": {"n": 40, "scheme": "stratified"},
    "rules": ["lda"],
    "estimators": ["resub", "loo", "boot632"],
}
SELECTION = {
    "trials": 5000,
    "model": {"kind": "gaussian", "features": 2000, "informative": 20, "bayes_error": 0.1},
    "sample": {"n": 50, "scheme": "stratified"},
    "rules": [{"kind": "lda", "select": {"kind": "ttest", "features": 10}}],
    "estimators": ["resub", "loo", {"kind": "cv", "folds": 10}, "boot632"],
}


def changed(spec, n=None, rules=None, **model):
    sample = spec["sample"] | ({"n": n} if n else {})
    return spec | {
        "model": spec["model"] | model,
        "sample": sample,
        "rules": rules or spec["rules"],
    }


def many_cells(cells):
    """A sweep of 100 trials a cell."""
    sweep = {"alpha": {"from": 1, "to": cells // 100}, "n": {"from": 1, "to": 100}}
    return changed(PRIOR_SWEEP, "$n", alpha="$alpha") | {"sweep": sweep, "trials": 100}


def lean(trials):
    """The least that a trial can store, so that 10⁹ of them fit on a laptop's disk."""
    return PRIOR_SWEEP | {"rules": ["obc"], "estimators": ["loo"], "trials": trials}
