"""Whether a study is the one that a store holds, or a larger one."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_jsonable_python

from simlab.errors import InputError
from simlab.science.core.kinds import Kind, built_in_kinds, kinds_of, roles
from simlab.spec import provenance
from simlab.spec.outputs import is_optional
from simlab.spec.study import Study
from simlab.store.layout import Outputs
from simlab.store.store import Store
from simlab.variables import LISTS
from simlab.versions import Software, software

MOST_SHOWN = 12
_OBJECT = re.compile(r"<(.+) [0-9a-f]{16}>")  # as `stable_repr` writes one

FORMER_DEFAULTS: dict[str, dict[str, dict[str, Any]]] = {
    "0.1.0": {"cv": {"pool": True}, "dataset": {"groups": "none", "gap_codes": ["none"]}}
}
"""By release and kind. A store records a default as if the spec had given it."""

_ON_BINS = {
    "model": "dirichlet discrete logic zipf",
    "rule": "histogram majority max_mean_accuracy obc plug_in",
    "estimator": "bayes boot0 boot632 boot632plus cv holdout loo plug_in resub",
    "output": "true_error estimated_error optimal_error conditional_rms class_errors "
    "drawn_c drawn_n0",
}
UNCHANGED = {("0.1.0", "0.2.0"): _ON_BINS}
"""By the store's release and the running one: the kinds that both compute alike, by role.

A value that comes from these alone is compared only in the first trials of each cell.
"""


@dataclass
class Leeway:
    """The differences that may be none. Only the stored values can tell."""

    former_defaults: dict[str, Any] = field(default_factory=dict)
    """By path, the stored value of each key that has had a new default since."""
    unverified_code: list[str] = field(default_factory=list)
    """The user's code whose digest, being of bytecode, belongs to another Python."""


def check_extends(store: Store, study: Study, advice: str) -> Leeway:
    """Refuse a study under which some stored value would be wrong, or would have no place."""
    stored = json.loads(store.record["definitions"])
    wanted = json.loads(json.dumps(provenance.definitions(study)))
    if store.spec["estimators"] == study.experiment.estimators == "all":
        # The folds of `cv` follow n, so they may look changed where only the sweep grew.
        wanted["estimators"] = {
            label: stored["estimators"].get(label) for label in wanted["estimators"]
        }
    comparison = _Comparison(store)
    changes = [*comparison.changes(stored, wanted)]
    lost = filter(is_optional, store.layout.outputs.variables.keys() - study.variables.keys())
    changes += [f"record: {variable} is stored, but no longer asked for" for variable in lost]
    if changes:
        shown = "".join(f"\n  {change}" for change in changes[:MOST_SHOWN])
        raise InputError(f"{store.location} holds a different study:{shown}\n{advice}")
    return comparison.leeway


def has_shape_of(store: Store, study: Study) -> bool:
    same_axes = list(store.layout.axes.items()) == list(study.axes.items())
    return same_axes and store.layout.outputs == Outputs.of(study)


class _Comparison:
    def __init__(self, store: Store) -> None:
        self.leeway = Leeway()
        self.former = FORMER_DEFAULTS.get(store.software.release, {})
        self.is_other_python = not f"{software().python}.".startswith(f"{store.software.python}.")

    def changes(self, stored: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
        for key in ("seed", "samples_per_distribution", "model", "sample", "prior"):
            yield from self.differences(stored[key], wanted[key], key)
        if stored["sweep"].keys() != wanted["sweep"].keys():
            yield f"sweep: the axes were {list(stored['sweep'])}, now {list(wanted['sweep'])}"
        growable = [(key, stored.get(key, {}), wanted[key]) for key in (*LISTS.values(), "record")]
        growable += [
            (f"sweep.{axis}", values, wanted["sweep"][axis])
            for axis, values in stored["sweep"].items()
            if axis in wanted["sweep"]
        ]
        for key, before, after in growable:
            for label, definition in before.items():
                if label in after:
                    yield from self.differences(definition, after[label], f"{key}.{label}")
                else:
                    yield f"{key}: {label} is stored, but no longer listed"
        yield from self.fingerprint_changes(stored, wanted)

    def fingerprint_changes(self, stored: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
        for what, digest in stored["fingerprints"].items():
            if wanted["fingerprints"].get(what, digest) == digest:
                continue
            if self.is_other_python and what.startswith("the code of"):
                self.leeway.unverified_code.append(what)
            else:
                yield f"{what} has changed"
        # A user's kind may have the name of one of simlab's, and only the user's has a fingerprint.
        for what in sorted(stored["fingerprints"].keys() ^ wanted["fingerprints"].keys()):
            named = re.fullmatch(r"the code of the (\w+) `(.+)`", what)
            is_shared = named and named[2] in built_in_kinds(named[1])
            if named and is_shared and f'"kind": "{named[2]}"' in json.dumps(stored):
                yield f"{what} is your own in only one of the store and the spec"

    def differences(self, before: Any, after: Any, path: str) -> Iterator[str]:
        if isinstance(before, dict) and isinstance(after, dict):
            yield from self.block_differences(before, after, path)
        elif before == after:
            return
        elif _are_lists_of_blocks(before, after):
            for index, pair in enumerate(zip(before, after, strict=True)):
                yield from self.differences(pair[0], pair[1], f"{path}[{index}]")
        elif self.is_other_python and _name_one_object(before, after):
            self.leeway.unverified_code.append(f"the code of {path}")
        else:
            yield f"{path}: was {json.dumps(before):.80}, now {json.dumps(after):.80}"

    def block_differences(
        self, before: dict[str, Any], after: dict[str, Any], path: str
    ) -> Iterator[str]:
        if before.get("kind") != after.get("kind"):
            yield from self.differences(before.get("kind"), after.get("kind"), f"{path}.kind")
            return
        bases = _built_in_bases(after.get("kind"))
        at_default = {key: each for key, each in _defaults(bases).items() if after.get(key) == each}
        former = {
            key: each
            for base in bases
            for key, each in self.former.get(vars(base).get("kind", ""), {}).items()
        }
        # A field that is newer than the store had its first default there.
        before = at_default | former | before
        for key in before | after:
            was, now = before.get(key), after.get(key)
            if was != now and key in at_default and (key, was) in former.items():
                self.leeway.former_defaults[f"{path}.{key}"] = was
            else:
                yield from self.differences(was, now, f"{path}.{key}")


def _are_lists_of_blocks(before: Any, after: Any) -> bool:
    is_pair = isinstance(before, list) and isinstance(after, list) and len(before) == len(after)
    return is_pair and not all(isinstance(each, int | float) for each in before)


def _name_one_object(before: Any, after: Any) -> bool:
    first, second = (_OBJECT.fullmatch(str(each)) for each in (before, after))
    return bool(first and second and first[1] == second[1])


def _built_in_bases(kind: Any) -> list[type[Kind]]:
    """A field that a user's class adds is part of that class's code, which has its own digest."""
    found = filter(None, (kinds_of(role).get(str(kind)) for role in roles()))
    bases = (base for each in found for base in reversed(each.__mro__))
    return [base for base in bases if issubclass(base, Kind) and base.is_built_in()]


def _defaults(bases: list[type[Kind]]) -> dict[str, Any]:
    defaults = {
        each.alias or name: each.get_default(call_default_factory=True)
        for base in bases
        for name, each in base.model_fields.items()
        if not each.is_required()
    }
    return to_jsonable_python(defaults, fallback=repr)


def is_unchanged(kind: Kind, since: Software) -> bool:
    now = software()
    if kind.runs_user_code:
        return False
    listed = UNCHANGED.get((since.release, now.release), {}).get(kind.role, "")
    return since.code == now.code or kind.kind in listed.split()
