"""Making a study's store, or reopening one: mended, and in a layout that fits."""

import json
import warnings
from collections.abc import Callable
from typing import NamedTuple

from simlab.errors import InputError
from simlab.progress import note
from simlab.runner import plan
from simlab.spec.study import Study
from simlab.store import building, inspection, matching
from simlab.store.backend import Location
from simlab.store.layout import Block, Layout
from simlab.store.store import Store
from simlab.versions import LIBRARIES_THAT_COMPUTE, differences, versions

IdealLayout = Callable[[int], Layout]
"""The best layout for so many trials. It starts the workers, so it is asked only at need."""


class Survey(NamedTuple):
    """What a run finds in a store before it changes anything."""

    store: Store
    leeway: matching.Leeway
    layout: Layout | None
    """The layout to copy the store into; None if its own will serve."""
    findings: inspection.Inspection


def check_names(location: Location, study: Study) -> None:
    """Each array is a folder, and some disks take two spellings for one name."""
    dims = (dim for output in study.variables.values() for dim in output.dims)
    if clash := location.confused({*study.axes, *study.variables, *dims, "done", "distribution"}):
        raise InputError(
            f"{location}: this disk ignores case, so `{clash[0]}` and `{clash[1]}` would share a "
            "folder of the store; rename the axis"
        )


def create(location: Location, study: Study, length: int, ideal_layout: IdealLayout) -> Store:
    plan.check_room(study, location, len(study.cells) * length)
    layout = ideal_layout(length)
    with location.replacement() as place:
        building.create(place, study, layout)
    return Store(location, read_only=False)


def survey(location: Location, study: Study, length: int, ideal_layout: IdealLayout) -> Survey:
    store = Store(location, read_only=False)
    advice = "Choose another --out, or discard it with --overwrite (in Python, overwrite=True)."
    leeway = matching.check_extends(store, study, advice)
    layout = _new_layout(store, study, length, ideal_layout)
    # Copying and `precision` read every chunk in any case.
    reads_all = study.experiment.precision is not None or layout is not None
    return Survey(store, leeway, layout, inspection.inspect(store, thorough=reads_all))


def reopen(found: Survey, study: Study) -> tuple[Store, list[Block]]:
    """The store, mended, and copied to a new layout if the study has outgrown its own.

    With it come the broken blocks to compute again, even past the trials that this run asks for.
    """
    store, _, layout, findings = found
    if findings.faults:
        note(f"Mending {store.location}: {inspection.name_some(findings.faults)}.")
    if not store.versions:  # its attributes were lost, and only the spec has its name
        named = study.experiment.model_dump(include={"name", "description"})
        store.attributes |= {"name": named["name"], "spec": json.dumps(store.spec | named)}
    store = inspection.mend(store, findings)
    if layout is None:
        return store, [] if study.experiment.precision else findings.broken
    warn_of_versions(store)
    return building.regrid(store, study, layout), []


def _new_layout(
    store: Store, study: Study, length: int, ideal_layout: IdealLayout
) -> Layout | None:
    has_shape = matching.has_shape_of(store, study)
    if not (has_shape or store.location.can_replace):
        raise InputError(
            f"{store.location}: on object storage a store can gain only trials; "
            "for more cells, rules or estimators choose a new --out"
        )
    is_longer = study.experiment.trials > max(store.layout.length, store.spec["trials"])
    if has_shape and not (is_longer and store.location.can_replace):
        return None
    length = max(length, store.layout.length)
    layout = ideal_layout(length)
    if has_shape and plan.grid_fits(store.layout, layout):
        return None
    plan.check_room(study, store.location, len(study.cells) * length)
    return layout


def warn_of_versions(store: Store) -> None:
    """Of the libraries that compute. The values of another simlab have been compared."""
    ours = {name: versions()[name] for name in LIBRARIES_THAT_COMPUTE}
    if store.versions and (different := differences(ours, store.versions)):
        warnings.warn(
            f"{store.location} was begun with {different}: its trials stay valid, "
            "but may not be those of a fresh run",
            stacklevel=2,
        )
