"""After the tests under NUMBA_BOUNDSCHECK: the check was on, and it reached every kernel file."""

import os
from pathlib import Path

import numpy as np
import pytest

from simlab.science.numerics.arrays import kernel


@kernel
def read(values, index):
    return values[index]


with pytest.raises(IndexError):
    read(np.zeros(4)[:2], 2)

# numba caches the kernels of FOLDER/FILE.py as FOLDER_HASH/FILE.KERNEL-LINE.PYTHON.nbi.
compiled = {
    (index.parent.name.rpartition("_")[0], index.name.partition(".")[0])
    for index in Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.nbi")
}
files = Path("simlab").rglob("*kernels.py")
if missed := [str(file) for file in files if (file.parent.name, file.stem) not in compiled]:
    raise SystemExit(f"No test under the bounds check reaches {', '.join(missed)}")
