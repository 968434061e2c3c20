"""Whether a study extends a store, and copying the store into the study's larger shape."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from simlab.errors import InputError
from simlab.progress import progress
from simlab.science.core.kinds import Kind, built_in_kinds, kinds_of, roles
from simlab.spec import provenance
from simlab.spec.outputs import is_optional
from simlab.spec.study import Study
from simlab.store import building, ownership
from simlab.store.layout import Block, Layout, Outputs
from simlab.store.metadata import FAILURES, INHERITED
from simlab.store.store import Arrays, Store
from simlab.variables import LISTS

_COPY_BYTES = 2**25
_MOST_SHOWN = 12


def check_extends(store: Store, study: Study, advice: str) -> None:
    """Refuse a study under which some stored value would be wrong, or would have no place."""
    stored = json.loads(store.record["definitions"])
    wanted = json.loads(json.dumps(provenance.definitions(study)))
    if store.spec["estimators"] == study.experiment.estimators == "all":
        # The folds of `cv` follow n, so they may look changed where only the sweep grew.
        wanted["estimators"] = {
            label: stored["estimators"].get(label) for label in wanted["estimators"]
        }
    changes = [*_changes(stored, wanted)]
    lost = filter(is_optional, store.layout.outputs.variables.keys() - study.variables.keys())
    changes += [f"record: {variable} is stored, but no longer asked for" for variable in lost]
    if changes:
        shown = "".join(f"\n  {change}" for change in changes[:_MOST_SHOWN])
        raise InputError(f"{store.location} holds a different study:{shown}\n{advice}")


def _changes(stored: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    for key in ("seed", "samples_per_distribution", "model", "sample", "prior"):
        yield from _differences(stored[key], wanted[key], key)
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
                yield from _differences(definition, after[label], f"{key}.{label}")
            else:
                yield f"{key}: {label} is stored, but no longer listed"
    for what, digest in stored["fingerprints"].items():
        if wanted["fingerprints"].get(what, digest) != digest:
            yield f"{what} has changed"
    # A user's kind may have the name of one of simlab's, and only the user's has a fingerprint.
    for what in sorted(stored["fingerprints"].keys() ^ wanted["fingerprints"].keys()):
        named = re.fullmatch(r"the code of the (\w+) `(.+)`", what)
        is_shared = named and named[2] in built_in_kinds(named[1])
        if named and is_shared and f'"kind": "{named[2]}"' in json.dumps(stored):
            yield f"{what} is your own in only one of the store and the spec"


def _differences(before: Any, after: Any, path: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        if before.get("kind") != after.get("kind"):
            yield from _differences(before.get("kind"), after.get("kind"), f"{path}.kind")
            return
        # A field that is newer than the store had its default there.
        before = _defaults(after.get("kind"), after) | before
        for key in before | after:
            yield from _differences(before.get(key), after.get(key), f"{path}.{key}")
    elif before != after:
        yield f"{path}: was {json.dumps(before):.80}, now {json.dumps(after):.80}"


def _defaults(kind: Any, block: dict[str, Any]) -> dict[str, Any]:
    """The keys of a kind's block that simlab's classes define, and that stand at their defaults.

    A field that a user's class adds is part of that class's code, which has its own digest.
    """
    found = filter(None, (kinds_of(role).get(str(kind)) for role in roles()))
    defaults = {
        field.alias or name: field.get_default(call_default_factory=True)
        for each in found
        for base in reversed(each.__mro__)
        if issubclass(base, Kind) and base.is_built_in()
        for name, field in base.model_fields.items()
        if not field.is_required()
    }
    plain = to_jsonable_python(defaults, fallback=repr)
    return {key: value for key, value in block.items() if key in plain and value == plain[key]}


def has_shape_of(store: Store, study: Study) -> bool:
    same_axes = list(store.layout.axes.items()) == list(study.axes.items())
    return same_axes and store.layout.outputs == Outputs.of(study)


def regrid(old: Store, study: Study, layout: Layout) -> Store:
    """Replace the store by a copy in another layout. Until the copy is whole, the store stands.

    It must have been mended, since in the copy a lost chunk would pass for trials that failed.
    """
    earlier = old.layout.earlier
    if gained := layout.outputs.names() != old.layout.outputs.names():
        earlier += (old.layout.outputs,)
    layout = replace(layout, earlier=earlier)
    ownership.check_users_survive(old, layout)
    with old.location.replacement(keep=ownership.is_users(old)) as location:
        old.claim()
        new = building.create(location, study, layout, like=old)
        regions = list(layout.blocks(old.layout.length, _region_shape(old.layout, layout)))
        with progress("copying the store", len(regions), unit="parts") as advance:
            for region in regions:
                if arrays := _inherit(old, new, region):
                    if gained:
                        arrays[INHERITED][arrays.pop("done")] = len(earlier)
                    new.write(region, arrays)
                advance(1)
    grown = Store(old.location, read_only=False)
    building.save(grown)  # so that the root lists the user's variables again
    return grown


def _region_shape(old: Layout, new: Layout) -> tuple[int, ...]:
    """Whole new blocks, enough of them that a long old chunk is not read again and again."""
    *spans, length = new.block_shape
    block_bytes = math.prod(new.block_shape) * new.outputs.bytes_per_trial
    blocks = min(-(-old.block_shape[-1] // length), max(1, _COPY_BYTES // block_bytes))
    return (*spans, blocks * length)


def _inherit(old: Store, new: Store, region: Block) -> Arrays:
    """The region's arrays, with whatever the old store has of them; empty if it has nothing."""
    matches = {
        axis: _match(labels[cut], old.layout.axes[axis])
        for (axis, labels), cut in zip(new.layout.axes.items(), region.cells, strict=True)
    }
    if not all(here for here, _ in matches.values()):
        return {}
    for dim in old.layout.coordinates.keys() - old.layout.axes.keys():
        matches[dim] = _match(new.layout.coordinates[dim], old.layout.coordinates[dim])
    trials = slice(region.trials.start, min(region.trials.stop, old.layout.length))

    arrays = {name: new.blank(name, region) for name in new.array_names}
    for name in old.array_names:
        inner = old.layout.outputs.dims(name)
        old_dims, new_dims = [*old.layout.axes, *inner], [*new.layout.axes, *inner]
        values = old.read(name, (*(np.array(matches[dim][1]) for dim in old_dims), trials))
        here: Any = (*np.ix_(*(matches[dim][0] for dim in new_dims)), slice(values.shape[-1]))
        order = [*map(old_dims.index, new_dims), len(old_dims)]
        arrays[name][here] = values.transpose(order)
    if not (arrays[FAILURES] != "").any():
        del arrays[FAILURES]
    return arrays if arrays["done"].any() or np.any(arrays.get(INHERITED, 0)) else {}


def _match(new: tuple[Any, ...], old: tuple[Any, ...]) -> tuple[list[int], list[int]]:
    """The positions, in each, of the labels that both have."""
    place = {provenance.label_key(label): index for index, label in enumerate(old)}
    keys = [provenance.label_key(label) for label in new]
    here = [index for index, key in enumerate(keys) if key in place]
    return here, [place[keys[index]] for index in here]
