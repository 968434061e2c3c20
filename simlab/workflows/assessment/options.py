"""The rule, the prior and the class shares, from the ways in which a user may give them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from simlab.errors import InputError
from simlab.science.core.fields import Shares, simplest_shares
from simlab.science.core.kinds import kinds_of
from simlab.science.methods import Rule
from simlab.science.priors.base import Prior
from simlab.science.rules.discriminants.rules import Lda
from simlab.spec.document import Origin, parse_yaml, read_yaml, under

DEFAULT_RULE = Lda(shrinkage="auto")


def read_rule(given: Any, key: str = "rule") -> Rule:
    """From a kind, a block, that block as YAML text, a scikit-learn name or an object."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        given = parse_yaml(given, key)[0]
    elif isinstance(given, str) and "." in given:
        given = {"kind": "sklearn", "estimator": given}
    with under(key):
        return Rule.parse(given)


def read_prior(given: Any) -> tuple[Prior | None, Origin]:
    """From a file that holds one block, a kind, a block or an object; and where it came from."""
    origin = Origin("prior")
    if given is None:
        return None, origin
    is_kind = isinstance(given, str) and given in kinds_of("model") and not Path(given).is_file()
    if isinstance(given, str | os.PathLike) and not is_kind:
        given, origin = read_yaml(Path(given).expanduser())
    with origin.explaining():
        if isinstance(given, dict) and "prior" in given:
            raise InputError("give the block alone, without the key `prior` above it")
        return Prior.parse(given), origin


def read_shares(given: float | Sequence[float] | None) -> Shares | None:
    if given is None:
        return None
    shares = tuple(np.ravel(given).astype(float).tolist())
    if not all(0 < share < 1 for share in shares):
        raise InputError(f"must be strictly between 0 and 1, not {given}", ("c",))
    with under("c"):
        return simplest_shares(shares) if shares[1:] else shares[0]
