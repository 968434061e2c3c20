"""Copying a store into the larger shape of a study that extends it."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from simlab.progress import progress
from simlab.spec import provenance
from simlab.spec.study import Study
from simlab.store import building, ownership
from simlab.store.layout import Block, Layout
from simlab.store.metadata import FAILURES, INHERITED
from simlab.store.store import Arrays, Store

_COPY_BYTES = 2**25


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
    if not (FAILURES in new.due_arrays or (arrays[FAILURES] != "").any()):
        del arrays[FAILURES]
    return arrays if arrays["done"].any() or np.any(arrays.get(INHERITED, 0)) else {}


def _match(new: tuple[Any, ...], old: tuple[Any, ...]) -> tuple[list[int], list[int]]:
    """The positions, in each, of the labels that both have."""
    place = {provenance.label_key(label): index for index, label in enumerate(old)}
    keys = [provenance.label_key(label) for label in new]
    here = [index for index, key in enumerate(keys) if key in place]
    return here, [place[keys[index]] for index in here]
