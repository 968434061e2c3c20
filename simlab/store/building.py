"""Writing everything in a store but its results. Creating, lengthening and mending are one job."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from simlab.spec import provenance
from simlab.spec.study import Study
from simlab.store import metadata, ownership
from simlab.store.backend import Location
from simlab.store.files import plain_chunk
from simlab.store.layout import Layout
from simlab.store.metadata import DISTRIBUTION_CHUNK, FORMAT, PRIVATE, Document
from simlab.store.store import Store
from simlab.versions import software, versions


def create(location: Location, study: Study, layout: Layout, like: Store | None = None) -> Store:
    """An empty store. It takes the attributes that a user has given to the store it is `like`."""
    record = _record(study, layout, json.dumps(versions()))
    record |= {"finished": False, "all_failures": study.runs_user_code}
    store = Store(location, read_only=False, record=record)
    if like:
        store.attributes = like.attributes | store.attributes
        for name in store.documents.keys() & like.documents.keys():
            store.documents[name]["attributes"] |= like.documents[name]["attributes"]
    # First, since all the rest can be rebuilt from it.
    store.update_record()
    save(store, range(0, layout.length, DISTRIBUTION_CHUNK))
    return Store(location, read_only=False)


def update(store: Store, study: Study, length: int) -> Store:
    """The store with at least `length` trials, and with the spec of the latest run.

    It then passes for this software's, so any values of another must have been compared.
    """
    location, old = store.location, store.layout
    about = provenance.attributes(study)
    is_known = about.items() <= store.attributes.items() and store.software == software()
    if length <= old.length and is_known:
        return store
    layout = replace(old, length=max(length, old.length))
    ownership.check_users_survive(store, layout)
    store.claim()
    record = store.record | _record(study, layout, store.attributes["versions"])
    store = Store(location, read_only=False, record=record)
    store.attributes |= about
    first = old.length - old.length % DISTRIBUTION_CHUNK
    save(store, range(first, layout.length, DISTRIBUTION_CHUNK) if layout != old else ())
    return Store(location, read_only=False)


def save(store: Store, unnumbered: Iterable[int] = ()) -> None:
    """Write whatever metadata differs from the store's own account of it.

    The chunks of `distribution` that begin at the trials in `unnumbered` are written too.
    """
    for name in store.wrong_labels:
        values = metadata.label_values(store.layout.coordinates[name])
        store.location.write(f"{name}/c/0", plain_chunk(values), durable=True)
    shared = store.samples_per_distribution
    for start in unnumbered if shared > 1 else ():
        stop = min(start + DISTRIBUTION_CHUNK, store.layout.length)
        store.array("distribution")[start:stop] = np.arange(start, stop) // shared
    # The record is last, so that no reader expects more trials than the arrays have.
    documents = {**store.documents, "": root_document(store), PRIVATE: metadata.group(store.record)}
    for node, document in documents.items():
        if json.dumps(metadata.read(store.location, node)) != json.dumps(document):
            metadata.write(store.location, node, document)


def root_document(store: Store) -> Document:
    """The root, with a copy of every other document. That is also where the record is kept safe."""
    lasting = {key: store.record[key] for key in ("layout", "definitions", "folder")}
    if store.software.code:
        lasting["software"] = store.record["software"]
    members = ownership.users_nodes(store) | store.documents | {PRIVATE: metadata.group(lasting)}
    return metadata.group(store.attributes, members)


def _record(study: Study, layout: Layout, begun_with: str) -> dict[str, Any]:
    own = {"simlab_format": FORMAT, "versions": begun_with, **provenance.attributes(study)}
    return {
        "layout": layout.as_json(),
        "definitions": json.dumps(provenance.definitions(study)),
        "folder": str(study.experiment._origin.folder),
        "attributes": own,
        "software": software()._asdict(),
    }
