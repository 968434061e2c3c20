import numba
import numpy as np
import pytest

from simlab.science.numerics.vectors import WIDTH, load, spread, sqrt, store


def test_vectors_compute_what_numpy_does():
    @numba.njit
    def compute(x, counts, out):
        a, b = load(x, (1, 3)), load(counts, 1)
        for row, value in enumerate((a + b, 2 - a, a * b, a / 4, sqrt(abs(a)), a > b, spread(7))):
            store(out, row, value)

    rng = np.random.default_rng(0)
    x = 200 * rng.standard_normal((2, WIDTH + 3), np.float32)
    x[1, 5] = np.nan
    counts, out = rng.integers(256, size=(2, WIDTH), dtype=np.uint8), np.zeros((7, WIDTH), "f4")
    compute(x, counts, out)
    a, b = x[1, 3:], counts[1]
    expected = [a + b, 2 - a, a * b, a / 4, np.sqrt(abs(a)), a > b, np.full(WIDTH, 7)]
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("array", [np.zeros(WIDTH, np.int32), np.zeros(2 * WIDTH, np.float32)[::2]])
def test_an_array_that_would_be_misread_does_not_compile(array):
    with pytest.raises(numba.TypingError):
        numba.njit(lambda x: store(x, 0, load(x, 0)))(array)
