"""The software that results depend on."""

import hashlib
import platform
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from simlab import __version__

LIBRARIES_THAT_COMPUTE = ("numpy", "scipy", "numba", "scikit-learn")
_FOLDERS_THAT_COMPUTE = ("tables", "science", "spec")


class Software(NamedTuple):
    """What computes the values of a store."""

    release: str
    code: str
    """A digest of simlab's source, which tells apart two copies that bear one number."""
    python: str
    libraries: str


@cache
def software() -> Software:
    digest, package = hashlib.sha256(), Path(__file__).parent
    for folder in _FOLDERS_THAT_COMPUTE:
        for path in sorted((package / folder).rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES_THAT_COMPUTE)
    return Software(__version__, digest.hexdigest()[:12], platform.python_version(), libraries)


@cache
def versions() -> dict[str, str]:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    ours = {"python": python, "simlab": __version__, "simlab_code": software().code}
    return ours | {name: version(name) for name in (*LIBRARIES_THAT_COMPUTE, "zarr", "dask")}


def differences(ours: dict[str, str], theirs: dict[str, str]) -> str:
    """How their versions depart from ours; empty if they do not."""
    return ", ".join(
        f"{package} {theirs.get(package)} (here {number})"
        for package, number in ours.items()
        if theirs.get(package) != number
    )
