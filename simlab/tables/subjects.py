"""Finding the rows that are of one subject, and so must not be on both sides of a split."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from simlab.errors import InputError
from simlab.tables.features import Features, StatedColumns
from simlab.tables.grid import Grid, is_missing
from simlab.tables.identifiers import FEW_COLUMNS, LONG_NUMBER, is_named_as_id, is_named_as_subject
from simlab.tables.labels import spelling
from simlab.tables.likeness import Numbers, are_alike, copies, share_in_one_class
from simlab.tables.values import DATE, Values, numbers_of

_FEWEST = {"subject": 3, "id": 4, "stem": 5, "other": 8}
"""Fewer values than this are conditions or batches."""
_MANY = 10
# That each group is of one class is some evidence already, so its test may be more lenient.
_LEVEL_IF_NESTED, _LEVEL = 0.01, 0.002
_PARTS = re.compile(r"\d+|[^\W\d_]+")
_MOST_PARTS = 10


@dataclass(frozen=True)
class _Clue:
    """Something that may name each row's subject."""

    source: str
    keys: Sequence[str]
    """Empty where it is not known."""
    kind: Literal["subject", "id", "stem", "other"]
    """A column that is named as subjects are, or as any id is; parts of names; any other column."""
    feature: int | None = None
    """Its position, if it would otherwise be a feature."""
    is_ambiguous: bool = False


def with_given_subjects(grid: Grid, found: Features, name: str) -> Features:
    holder = grid.holder_of(name)
    column = holder.find(name, ("groups",))
    texts = [spelling(text) for text in holder.texts(column)]
    for row, text in enumerate(texts):
        if is_missing(text):
            raise holder.fault(row, column, "the subject is missing; fill it in")
    if len(set(texts)) < 2:
        raise InputError(f"every sample has the subject {texts[0]!r}", ("groups",))
    holder.refuse_near_misses(column, texts, among=texts)
    if len(set(texts)) == len(texts):
        return found
    source = f"the column {holder.names[column]!r}"
    return found.but(groups=tuple(texts), grouped_by=source)


def with_found_subjects(
    grid: Grid, found: Features, said: StatedColumns, all_named: bool
) -> Features:
    """Each clue may join the subjects that earlier ones have shown."""
    table, rows = found.table, len(grid.rows)
    assert table.labels is not None
    labels, groups = table.labels.astype(np.int64), np.arange(rows)
    sources, names, kept = [], None, list(range(len(table.features)))
    doubtful = []
    clues = sorted(
        _clues(grid, found, said, all_named), key=lambda clue: [*_FEWEST].index(clue.kind)
    )
    for clue in clues:
        joined = _joined(groups, _numbered(clue.keys))
        others = [position for position in kept if position != clue.feature]
        if joined.max() == groups.max() or not others:
            continue
        if _names_subjects(clue, table.values[:, others], labels, groups, joined):
            if clue.is_ambiguous:
                raise _question(grid, clue, "are alike")
            groups, kept, names = joined, others, clue.keys
            sources.append(clue.source)
            if clue.kind == "subject":  # anything coarser is a centre or a batch
                break
        elif clue.feature is not None and not sources and _runs_within_classes(joined, labels):
            raise _question(grid, clue, "come together")
        elif clue.kind in ("subject", "id") and joined.max() + 1 >= max(
            _FEWEST["other"], rows**0.5
        ):
            doubtful.append(clue.source)
    equal = copies(table.values[:, kept], labels)
    if equal is not None and 0 < (joined := _joined(groups, equal)).max() < groups.max():
        groups = joined
        sources.append("equal values")
    if not sources:
        notes = [
            f"Rows that share a value in {source} are not clearly alike, so each was taken alone. "
            "If it names subjects, give it as `groups`."
            for source in doubtful[:1]
        ]
        return found.but(notes=(*table.notes, *notes))
    firsts = np.unique(groups, return_index=True)[1].tolist()
    own = [(names and names[row]) or grid.rows[row] for row in firsts]
    subjects = own if len(set(own)) == len(own) else [grid.rows[row] for row in firsts]
    source = " and ".join(dict.fromkeys(sources))
    table = table.noting(
        f"The {rows:,} samples are of {len(subjects):,} subjects, to judge by {source}, and each "
        "subject's samples stay together. To undo that, set `groups` to none or to another column."
    )
    named = tuple(subjects[each] for each in groups)
    return found.but(groups=named, grouped_by=source, notes=table.notes).take(kept)


def _question(grid: Grid, clue: _Clue, evidence: str) -> InputError:
    return InputError(
        f"{grid.source}: {clue.source} may name subjects, since the rows that share a value "
        f"{evidence} and are of one class; give it as `groups`, or set `groups` to none"
    )


def _runs_within_classes(groups: Numbers, labels: Numbers) -> bool:
    """A feature like this gives the class away, even if the subjects' rows are not alike."""
    count = groups.max() + 1
    are_runs = np.count_nonzero(np.diff(groups)) == count - 1
    are_many = _FEWEST["other"] <= count <= len(groups) / 2
    return bool(are_runs and are_many and share_in_one_class(labels, groups) == 1)


def _names_subjects(
    clue: _Clue, values: Values, labels: Numbers, known: Numbers, joined: Numbers
) -> bool:
    """Whether the groups that the clue has `joined` are subjects, beyond those that are `known`."""
    count, keys = joined.max() + 1, "".join(set(clue.keys))
    are_words = count < _MANY and not any(map(str.isdigit, keys))
    is_factorial = are_words and clue.kind == "stem" and "_" in keys  # wt_treated, ko_treated
    if count < _FEWEST[clue.kind] or is_factorial:
        return False
    if clue.kind == "subject" and not are_words:
        return True
    # One row stands for each known subject, whose likeness is no evidence of anything more.
    rows = np.unique(known * 256 + labels, return_index=True)[1]
    values, labels, joined = values[rows], labels[rows], joined[rows]
    sizes = np.bincount(joined)
    is_chance = clue.kind in ("stem", "other") and sizes.mean() < 1.05
    is_prefix = clue.kind == "stem" and sizes.max() > 5 * sizes.mean()
    if is_chance or is_prefix:
        return False
    # A centre or a batch is larger than a subject.
    are_small = sizes.mean() <= (count if len(rows) == len(known) else 2 * (labels.max() + 1))
    if share_in_one_class(labels, joined) < (1 if clue.kind == "other" else 0.9):
        is_design = clue.feature is None and np.ptp(sizes) == 0
        may_be = clue.kind == "subject" or (are_small and (clue.kind != "other" or is_design))
        return may_be and are_alike(values, labels, joined, _LEVEL)
    if np.bincount(np.unique(joined * 256 + labels) % 256).min() < 2:  # it only names a class
        return False
    if clue.kind == "subject" or (clue.kind == "id" and are_small):
        return True
    return are_alike(values, labels, joined, _LEVEL_IF_NESTED)


def _clues(grid: Grid, found: Features, said: StatedColumns, all_named: bool) -> Iterator[_Clue]:
    table = found.table
    if grid.samples:
        yield from _stems("the stems of their names", grid.samples)
    yield from _of_other_columns(grid, {*found.columns, *said.taken}, table.labels)
    if grid.sheet:
        yield from _of_other_columns(grid.sheet, set(), table.labels)
    if all_named:
        return
    whole = np.flatnonzero((np.nan_to_num(table.values) % 1 == 0).all(axis=0)).tolist()
    is_narrow = len(whole) <= FEW_COLUMNS and not grid.is_transposed
    for position in whole:
        name, column = table.features[position], found.columns[position]
        if column in said.categorical:
            continue
        if name in table.words and len(table.words[name]) >= _FEWEST["id"]:
            yield replace(_of_words(grid, column, False), feature=position)
        elif is_narrow and (clue := _of_numbers(name, table.values[:, position], table.labels)):
            yield replace(clue, feature=position)


def _of_other_columns(grid: Grid, used: set[int], labels: Any) -> Iterator[_Clue]:
    """Those that are no features, whether the user left them out or the reader did."""
    columns = [column for column in range(len(grid.names)) if column not in used]
    if len(columns) > 2 * FEW_COLUMNS:  # most are genes that were not asked for
        named = (c for c in columns[FEW_COLUMNS:-FEW_COLUMNS] if is_named_as_subject(grid.names[c]))
        columns = [*columns[:FEW_COLUMNS], *named, *columns[-FEW_COLUMNS:]]
    for column, numbers in zip(columns, numbers_of(grid, columns).T, strict=True):
        is_id, is_text = is_named_as_id(grid, column, numbers), np.isnan(numbers).mean() > 0.5
        if is_id or is_text:
            clue = _of_words(grid, column, is_id)
            if is_id or not DATE.fullmatch(max(clue.keys, key=len)):
                yield clue
                if is_text:
                    yield from _stems(f"the stems of the names in {clue.source}", clue.keys)
        elif not grid.is_transposed and not np.nan_to_num(numbers % 1).any():
            maybe = _of_numbers(grid.names[column], numbers, labels)
            yield from [maybe] if maybe and not maybe.is_ambiguous else []


def _of_words(grid: Grid, column: int, is_id: bool) -> _Clue:
    texts, name = grid.texts(column), grid.names[column]
    keys = {text: "" if is_missing(text) else spelling(text) for text in set(texts)}
    return _Clue(
        f"the column {name!r}" if name else "the first column",
        [keys[text] for text in texts],
        "subject" if is_named_as_subject(name) else "id" if is_id else "other",
    )


def _of_numbers(name: str, values: Values, labels: Any) -> _Clue | None:
    """Whole numbers under a name that does not give them away as ids."""
    distinct, firsts, sizes = np.unique(values, return_index=True, return_counts=True)
    is_long, is_named = distinct[0] >= LONG_NUMBER, is_named_as_subject(name)
    if not _FEWEST["id"] <= len(distinct) <= len(values) * (0.95 if is_long else 2 / 3):
        return None
    # The class follows a measurement that defines it. It may follow the subjects' numbers too,
    # but their rows then come one after another, or are equally many.
    is_regular = np.count_nonzero(np.diff(values)) < len(distinct) or np.ptp(sizes) == 0
    switches = np.count_nonzero(np.diff(labels[firsts]))
    if not is_regular and (
        switches <= max(labels.max(), len(distinct) / 5) or (sizes > 1).sum() < _MANY
    ):
        return None
    return _Clue(
        f"the column {name!r}",
        ["" if np.isnan(value) else f"{value:.0f}" for value in values.tolist()],
        "subject" if is_named and is_regular else "other",
        is_ambiguous=not (is_named or is_long or (np.diff(distinct) == 1).all()),
    )


def _stems(source: str, names: Sequence[str]) -> Iterator[_Clue]:
    """The ways to leave out the first or the last parts of names, the finest first."""
    parts = {name: _PARTS.findall(name.casefold()) for name in set(names)}
    lengths = range(1, min(max(map(len, parts.values())), _MOST_PARTS))
    # `P1_rep2`; `P1` beside `P1_b`; `pre_P1`; and `pre_P1_rep2`.
    cuts = [cut for count in lengths for cut in (slice(-count), slice(count), slice(count, None))]
    cuts += [slice(start, start + count) for start in lengths for count in (1, 2)]
    ways: dict[bytes, list[str]] = {}
    for cut in cuts:
        stems = {name: "_".join(each[cut]) for name, each in parts.items()}
        if _FEWEST["stem"] <= len(set(stems.values())) < len(parts):
            keys = [stems[name] for name in names]
            ways.setdefault(_numbered(keys).tobytes(), keys)
    for keys in sorted(ways.values(), key=lambda keys: -_numbered(keys).max()):
        yield _Clue(source, keys, "stem")


def _numbered(keys: Sequence[str]) -> Numbers:
    """A row without a key has a number of its own."""
    numbers: dict[str | int, int] = {}
    return np.array([numbers.setdefault(key or row, len(numbers)) for row, key in enumerate(keys)])


def _joined(first: Numbers, second: Numbers) -> Numbers:
    """The smallest groups that part no group of either."""
    rows = len(first)
    if rows - 1 in (first.max(), second.max()):
        return first if second.max() == rows - 1 else second
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(rows), (first, rows + second)), shape=(2 * rows, 2 * rows))
    return np.unique(connected_components(links)[1][first], return_inverse=True)[1]
