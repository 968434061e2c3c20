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


VARIANTS = {
    **{f"prior_sweep, {b} bins": changed(PRIOR_SWEEP, bins=b) for b in (2, 8, 64, 512, 4096)},
    **{f"prior_sweep, n = {n}": changed(PRIOR_SWEEP, n) for n in (200, 2000, 20_000)},
    **{f"resampling, n = {n}": changed(RESAMPLING, n) for n in (20, 100, 500)},
    "resampling, 256 bins": changed(RESAMPLING, bins=256),
    "resampling, obc": changed(RESAMPLING, rules=["obc"]),
    **{f"gaussian_lda, {d} features": changed(GAUSSIAN_LDA, features=d) for d in (2, 10, 20, 50)},
    "gaussian_lda, n = 200": changed(GAUSSIAN_LDA, 200),
    "gaussian_lda, qda": changed(GAUSSIAN_LDA, rules=["qda"]),
}
