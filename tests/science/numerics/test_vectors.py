import math

import numba
import numpy as np
import pytest

from simlab.science.numerics.vector_memory import load, load_part, store, store_part
from simlab.science.numerics.vectors import WIDTH, anywhere, cast, spread, total, view, where


def test_vectors_compute_what_numpy_does():
    @numba.njit
    def compute(x, counts, out):
        a, b = load(x, (1, 3)), cast(load(counts, 1), np.float32)
        root = math.sqrt(abs(a))
        for row, value in enumerate((a + b, 2 - a, a * b, a / 4, root, a > b, spread(7))):
            store(out, row, value)

    rng = np.random.default_rng(0)
    x = 200 * rng.standard_normal((2, WIDTH + 3), np.float32)
    x[1, 5] = np.nan
    counts, out = rng.integers(256, size=(2, WIDTH), dtype=np.uint8), np.zeros((7, WIDTH), "f4")
    compute(x, counts, out)
    a, b = x[1, 3:], counts[1]
    expected = [a + b, 2 - a, a * b, a / 4, np.sqrt(abs(a)), a > b, np.full(WIDTH, 7)]
    np.testing.assert_array_equal(out, expected)


def test_whole_numbers_wrap_and_shift_as_numpys_do():
    @numba.njit
    def compute(words, out):
        a = load(words, 0)
        store(out, 0, (a ^ (a >> 7)) * a)
        store(out, 1, where(a > words[3], a, 5))
        store(out, 2, view(view(a, np.float64), np.uint64))
        return total(a), anywhere(a == words[9]), anywhere(a == 0)

    words = np.random.default_rng(0).integers(1, 2**64, size=WIDTH, dtype=np.uint64)
    out = np.zeros((3, WIDTH), np.uint64)
    assert compute(words, out) == (words.sum(), True, False)
    expected = [(words ^ (words >> 7)) * words, np.where(words > words[3], words, 5), words]
    np.testing.assert_array_equal(out, expected)


@numba.njit
def copy_and_pad(source, copy, padded):
    for row in range(len(source)):
        for at in range(0, source.shape[1], WIDTH):
            vector = load_part(source, (row, at), -1)
            store_part(copy, (row, at), vector)
            store(padded, (row, at), vector)


@pytest.mark.parametrize("length", [1, WIDTH - 1, WIDTH, WIDTH + 3])
def test_part_of_a_vector_stops_at_the_end_of_its_row(length):
    source = np.arange(3.0 * length).reshape(3, length)
    room, padded = np.full((4, length), 99.0), np.full((3, 2 * WIDTH), -1.0)
    copy_and_pad(source, room[:3], padded)
    np.testing.assert_array_equal(room, [*source, np.full(length, 99)])
    np.testing.assert_array_equal(padded[:, :length], source)
    assert (padded[:, length:] == -1).all()


def test_an_array_that_would_be_misread_does_not_compile():
    with pytest.raises(numba.TypingError):
        numba.njit(lambda x: store(x, 0, load(x, 0)))(np.zeros(2 * WIDTH, np.float32)[::2])
