"""The kernel of `pca` against LAPACK, on the matrices that trouble inverse iteration."""

import numpy as np
import pytest

from simlab.science.steps.pca_kernels import leading

SPECTRA = {
    "noise": lambda rng, size: rng.chisquare(3, size),
    "equal": lambda rng, size: np.ones(size),
    "clustered": lambda rng, size: 1 + 1e-12 * rng.random(size),
    "graded": lambda rng, size: 1e9 * 0.1 ** np.arange(size),
    "rank one": lambda rng, size: 1e-30 * (np.arange(size) == 0),
}


@pytest.mark.parametrize("is_diagonal", [False, True])
@pytest.mark.parametrize("spectrum", SPECTRA)
def test_the_leading_eigenpairs(spectrum, is_diagonal):
    rng = np.random.default_rng(0)
    for size in (1, 2, 3, 7, 40):
        turns = np.linalg.qr(rng.normal(size=(20, size, size)))[0]
        turns = np.tile(np.eye(size), (20, 1, 1)) if is_diagonal else turns
        matrices, count = turns * SPECTRA[spectrum](rng, size) @ turns.mT, min(size, 7)
        values, vectors = np.zeros((20, count)), np.zeros((20, count, size))
        leading(matrices.copy(), values, vectors)
        expected = np.linalg.eigvalsh(matrices)[:, ::-1][:, :count]
        close = {"rtol": 0, "atol": 1e-11 * expected.max()}
        np.testing.assert_allclose(values, expected, **close)
        np.testing.assert_allclose(vectors @ matrices, values[..., None] * vectors, **close)
        assert abs(vectors @ vectors.mT - np.eye(count)).max() < 1e-9
