"""The software that results depend on."""

import sys
from functools import cache
from importlib.metadata import version

_PACKAGES = ("simlab", "numpy", "scipy", "numba", "scikit-learn", "zarr", "dask")


@cache
def versions() -> dict[str, str]:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {"python": python} | {package: version(package) for package in _PACKAGES}


def differences(ours: dict[str, str], theirs: dict[str, str]) -> str:
    """How their versions depart from ours; empty if they do not."""
    return ", ".join(
        f"{package} {theirs.get(package)} (here {number})"
        for package, number in ours.items()
        if theirs.get(package) != number
    )
