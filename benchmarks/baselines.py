"""What a careful user would write without simlab: one core, in memory, storing nothing.

Each function does the work of the spec of the same name in `workloads.py`, for a batch of trials,
and returns the true errors and the estimates of its first rule.
"""

import time

import numpy as np
from scipy.special import ndtr, ndtri
from threadpoolctl import threadpool_limits

from simlab.science.numerics.arrays import keep_freed_memory

RESAMPLES = 100


def prior_sweep(rng, trials, bins=8, n=20):
    c = rng.random((trials, 1))
    mass0, mass1 = rng.dirichlet(np.ones(bins), (2, trials))
    n0 = rng.binomial(n, c)
    u, v = rng.multinomial(n0[:, 0], mass0), rng.multinomial(n - n0[:, 0], mass1)
    mass0, mass1 = c * mass0, (1 - c) * mass1

    def posterior(counts, size):
        return (counts + 1) * ((size + 1) / (size + bins) / (n + 2))

    believed0, believed1 = posterior(u, n0), posterior(v, n - n0)
    histogram = v > u, v >= u, v - 1 > u
    obc = (
        believed1 > believed0,
        believed1 > posterior(u - 1, n0 - 1),
        posterior(v - 1, n - n0 - 1) > believed0,
    )
    np.minimum(mass0, mass1).sum(axis=1)  # the Bayes error, which simlab stores too
    errors = [
        (
            np.where(says1, mass0, mass1).sum(axis=1),
            np.where(says1, u, v).sum(axis=1) / n,
            (u * without0 + v * ~without1).sum(axis=1) / n,
            np.where(says1, believed0, believed1).sum(axis=1),
        )
        for says1, without0, without1 in (histogram, obc)
    ]
    return errors[0]


def _counts(values, size):
    """How often each of `size` values occurs along the last axis."""
    starts = size * np.arange(values[..., 0].size).reshape(*values.shape[:-1], 1)
    counts = np.bincount((values + starts).ravel(), minlength=starts.size * size)
    return counts.reshape(*values.shape[:-1], size)


def resampling(rng, trials, bins=16, n=20, folds=4, repeats=10):
    p = np.arange(1, bins + 1) ** -(2**0.5)
    p /= p.sum()
    x = rng.choice(bins, (trials, n), p=p)
    y = np.arange(n) >= n // 2
    x[:, y] = bins - 1 - x[:, y]
    cells = x + bins * y
    u, v = np.split(_counts(cells, 2 * bins), 2, axis=-1)
    resub = np.minimum(u, v).sum(axis=1) / n
    loo = (u * (v >= u) + v * (u + 1 >= v)).sum(axis=1) / n

    dealt = rng.permuted(np.repeat(cells[:, None], repeats, axis=1), axis=-1)
    out0, out1 = np.split(_counts(dealt.reshape(trials, -1, n // folds), 2 * bins), 2, axis=-1)
    cv = np.where(v[:, None] - out1 > u[:, None] - out0, out0, out1).sum(axis=(1, 2)) / n / repeats

    drawn, rows = rng.integers(n, size=(trials, RESAMPLES, n)), np.arange(trials)[:, None, None]
    in0, in1 = np.split(_counts(cells[rows, drawn], 2 * bins), 2, axis=-1)
    wrong = np.take_along_axis(in1 > in0, x[:, None], axis=-1) != y
    boot632 = _blend(resub, wrong, _counts(drawn, n) == 0)
    return np.where(v > u, p, p[::-1]).sum(axis=1) / 2, resub, loo, cv, boot632


def _blend(resub, wrong, left_out):
    zero = (wrong & left_out).sum(axis=(-2, -1)) / left_out.sum(axis=(-2, -1))
    return 0.368 * resub + 0.632 * zero


def _gaussians(rng, trials, d, n):
    y, shift = np.arange(n) >= n // 2, -2 * ndtri(0.2) / d**0.5
    return rng.normal(size=(trials, n, d)) + shift * y[:, None], y, shift


def _true_error(normal, offset, shift):
    length = np.linalg.norm(normal, axis=-1)
    return (ndtr(offset / length) + ndtr(-(offset + shift * normal.sum(axis=-1)) / length)) / 2


def gaussian_lda(rng, trials, d=10, n=40):
    x, y, shift = _gaussians(rng, trials, d, n)
    # One fit for the whole sample, one without each point, and one for each resample.
    fixed = np.broadcast_to(1 - np.eye(n + 1, n, -1), (trials, n + 1, n))
    resampled = _counts(rng.integers(n, size=(trials, RESAMPLES, n)), n)
    weights = np.concatenate([fixed, resampled], axis=1)
    scatter = (weights @ np.einsum("tij,tik->tijk", x, x).reshape(trials, n, -1)).reshape(
        trials, -1, d, d
    )
    means = []
    for members in (~y, y):
        sums = weights[..., members] @ x[:, members]
        means.append(sums / weights[..., members].sum(axis=-1, keepdims=True))
        scatter -= sums[..., None] * means[-1][..., None, :]
    normal = np.linalg.solve(scatter, (means[1] - means[0])[..., None])[..., 0]
    offset = -(normal * (means[0] + means[1])).sum(axis=-1) / 2
    wrong = (normal @ x.swapaxes(1, 2) + offset[..., None] > 0) != y
    resub, loo = wrong[:, 0].mean(axis=1), wrong[:, 1:].diagonal(axis1=1, axis2=2).mean(axis=1)
    boot632 = _blend(resub, wrong[:, n + 1 :], resampled == 0)
    return _true_error(normal[:, 0], offset[:, 0], shift), resub, loo, boot632


def gaussian_lda_in_sklearn(rng, trials, d=10, n=40):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.model_selection import LeaveOneOut, cross_val_score

    samples, y, shift = _gaussians(rng, trials, d, n)
    lda, errors = LinearDiscriminantAnalysis(priors=[0.5, 0.5]), []
    for x in samples:
        drawn = rng.integers(n, size=(RESAMPLES, n))
        wrong = np.array([lda.fit(x[rows], y[rows]).predict(x) != y for rows in drawn])
        loo = 1 - cross_val_score(lda, x, y, cv=LeaveOneOut()).mean()
        resub = 1 - lda.fit(x, y).score(x, y)
        true = _true_error(lda.coef_[0], lda.intercept_[0], shift)
        errors.append((true, resub, loo, _blend(resub, wrong, _counts(drawn, n) == 0)))
    return np.transpose(errors)


def selection(rng, trials, d=2000, informative=20, n=50, folds=10, kept=10):
    assert trials == 1, "one trial's statistics fill the cache"
    shift = np.where(np.arange(d) < informative, -2 * ndtri(0.1) / informative**0.5, 0)
    y = np.arange(n) >= n // 2
    x = rng.normal(size=(n, d)) + shift * y[:, None]
    in_folds = rng.permutation(n) % folds != np.arange(folds)[:, None]
    resampled = _counts(rng.integers(n, size=(RESAMPLES, n)), n)
    weights = np.concatenate([1 - np.eye(n + 1, n, -1), in_folds, resampled])
    shares = [weights * each / (weights @ each)[:, None] for each in (~y, y)]

    # The squared t statistic rises with the squared correlation of a feature and the label.
    rough, plain = x.astype(np.float32), (weights / weights.sum(1, keepdims=True)).astype("f4")
    gaps = (shares[1] - shares[0]).astype(np.float32) @ rough
    strength = gaps**2 / (plain @ rough**2 - (plain @ rough) ** 2)
    best = np.argpartition(strength, -kept, axis=1)[:, -kept:]

    points = x.T[best]
    mean0, mean1 = (points @ each[..., None] for each in shares)
    residuals = points - np.where(y, mean1, mean0)
    scatter = (residuals * weights[:, None]) @ residuals.swapaxes(1, 2)
    normal = np.linalg.solve(scatter, mean1 - mean0).swapaxes(1, 2)
    offset = -normal @ (mean0 + mean1) / 2
    wrong = ((normal @ points + offset)[:, 0] > 0) != y
    whole, singly, by_fold, by_resample = np.split(wrong, np.cumsum([1, n, folds]))
    scores = np.array([offset[0, 0, 0], -offset[0, 0, 0] - normal[0, 0] @ shift[best[0]]])
    true, resub = ndtr(scores / np.linalg.norm(normal[0])).mean(), whole.mean()
    boot632 = _blend(resub, by_resample, resampled == 0)
    return np.c_[[true, resub, singly.diagonal().mean(), by_fold[~in_folds].mean(), boot632]]


BATCHES = {
    prior_sweep: 4096,
    resampling: 64,
    gaussian_lda: 16,
    selection: 1,
    gaussian_lda_in_sklearn: 2,
}


def rate(baseline, seconds=2.0):
    """Trials for each second of one core, and the mean errors."""
    rng, batches = np.random.default_rng(0), []
    keep_freed_memory()  # which helps NumPy as much as it helps simlab
    with threadpool_limits(1):
        baseline(rng, 1)
        end = (start := time.process_time()) + seconds
        while (now := time.process_time()) < end:
            batches.append(baseline(rng, BATCHES[baseline]))
    errors = np.concatenate(batches, axis=1)
    return errors.shape[1] / (now - start), errors.mean(axis=1)
