import numpy as np
import pytest

from simlab.kinds import MinReads


@pytest.mark.parametrize(
    ("means", "kept"),
    [
        ([500, 0, 9.9, 10, 2], [True, False, False, True, False]),
        # The first two hold 4% of the reads, and the third would make it 9%.
        ([0.1, 0.3, 0.5, 4, 5.1], [False, False, True, True, True]),
        ([1] * 30, [True] * 30),
    ],
)
def test_which_genes_are_kept(means, kept):
    assert MinReads().keeps(np.array(means)).tolist() == kept
