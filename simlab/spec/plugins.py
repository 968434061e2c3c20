"""Loading the user's own kinds."""

import runpy
from collections.abc import Sequence
from pathlib import Path


def load_plugins(paths: Sequence[Path], folder: Path) -> None:
    """Run each file. The classes that it defines register themselves."""
    for path in paths:
        runpy.run_path(str(folder / path))
