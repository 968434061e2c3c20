"""DataFrames, and the files that a library reads as one: Parquet, Stata, SPSS, SAS, R, AnnData."""

import importlib
import io
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab.errors import InputError, listed
from simlab.tables.grid import Grid, tidy
from simlab.tables.layout import check_size, chosen
from simlab.tables.typed import TypedCells


def read_frame(source: str, frame: Any) -> Grid:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"a table is a path or a DataFrame, not {type(frame).__name__}")
    if frame.empty:
        raise InputError(f"{source}: the table is empty")
    check_size(source, frame.size)
    names = [tidy(name) for name in frame.columns]
    index = [tidy(each) for each in frame.index]
    # An index names the rows, as a file's first column may; a mere count does not.
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        parts = pd.Series(index, dtype=object), frame.reset_index(drop=True)
        names, frame = ["", *names], pd.concat(parts, axis=1, ignore_index=True)
    return Grid(source, tuple(names), TypedCells.of(frame), tuple(f"row {each}" for each in index))


def read_parquet(path: Path, data: bytes) -> Grid:
    return read_frame(str(path), pd.read_parquet(io.BytesIO(data)))


def read_labelled(path: Path, data: bytes, reader: str) -> Grid:
    """A file of Stata, SPSS or SAS, by this function of pyreadstat."""
    pyreadstat = _library("pyreadstat", path)
    frame, about = getattr(pyreadstat, reader)(io.BytesIO(data))
    labels = about.value_labels
    catalogs = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    if reader == "read_sas7bdat" and (catalog := next(filter(Path.exists, catalogs), None)):
        labels = pyreadstat.read_sas7bcat(str(catalog))[1].value_labels
    partly = []
    for name, key in about.variable_to_label.items():
        codes = frame[name].to_numpy()
        frame[name] = named = _named(codes, labels.get(key, {}))
        if named is codes and (used := set(codes) & set(labels.get(key, {}))):
            partly += [f"{name} ({_spelt(code)} is {labels[key][code]!r})" for code in sorted(used)]
    grid = read_frame(str(path), frame.set_axis(range(1, len(frame) + 1)))
    note = f"Read without their labels, since most of their values have none: {listed(partly, 10)}."
    return grid.noting(note) if partly else grid


def _named(codes: Any, labels: Mapping[Any, str]) -> Any:
    """The codes' labels, if most have one. A scale that names only its ends stays numbers."""
    used = set(codes[pd.notna(codes)].tolist())
    if 2 * len(used & set(labels)) <= len(used):
        return codes
    names = {code: labels.get(code) or _spelt(code) for code in used}
    return np.array([names.get(code) for code in codes.tolist()], object)


def _spelt(code: object) -> str:
    return str(code).removesuffix(".0")


def read_r(path: Path, data: bytes, sheet: str | None, label: str | None) -> Grid:
    rdata = _library("rdata", path)
    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: _dates(days, "D"),
        "POSIXct": lambda seconds, _: _dates(seconds, "s"),
        "haven_labelled": _from_haven,
    }
    with warnings.catch_warnings(action="ignore"):  # about subclasses, such as a tibble's
        found = rdata.read_rds(io.BytesIO(data), constructor_dict=classes, default_encoding="utf8")
    tables = dict(_tables_in(found, ""))
    if not tables:
        raise InputError(f"{path}: holds no data frame or matrix; save one from R with saveRDS()")
    wanted = tidy(label).casefold()
    fitting = [
        name for name in tables if wanted in (tidy(each).casefold() for each in tables[name])
    ]
    name = chosen(str(path), sheet, list(tables), fitting or list(tables))
    grid = read_frame(f"{path}, object {name!r}" if name else str(path), tables[name])
    types = tables[name].select_dtypes("category").dtypes.items()
    return replace(grid, factors=frozenset(tidy(key) for key, each in types if not each.ordered))


def _dates(counts: Any, unit: Any) -> Any:
    return pd.to_datetime(np.ma.filled(counts.astype(float), np.nan), unit=unit).array


def _from_haven(codes: Any, attributes: Mapping[str, Any]) -> Any:
    labels = attributes["labels"].to_series() if "labels" in attributes else pd.Series()
    plain = pd.Series(codes).to_numpy()
    return _named(plain, dict(zip(labels, labels.index, strict=True)))


def _tables_in(found: Any, name: str) -> Iterator[tuple[str, pd.DataFrame]]:
    if isinstance(found, dict):
        for key, each in found.items():
            yield from _tables_in(each, f"{name}${key}" if name else str(key))
    elif hasattr(found, "to_pandas") and found.ndim == 2:  # a matrix with names
        yield name, found.to_pandas().rename_axis(None)
    elif isinstance(found, pd.DataFrame):
        yield name, found


def read_anndata(path: Path, data: bytes, layer: str | None) -> Grid:
    """Its observations are the samples, and what it says of them is their sheet."""
    with warnings.catch_warnings(action="ignore"):  # about repeated names and older layouts
        found = _library("anndata", path).read_h5ad(io.BytesIO(data))
    check_size(str(path), found.n_obs * found.n_vars)
    layers = [name for name in found.layers if name]
    layer = chosen(str(path), layer, ["X", *layers], layers if found.X is None else ["X"])
    values = found.to_df(None if layer == "X" else layer)
    samples = tuple(map(tidy, found.obs_names))
    places = tuple(f"sample {name!r}" for name in samples)
    sheet = read_frame(str(path), found.obs.rename_axis("sample")) if found.obs.size else None
    return replace(
        read_frame(str(path), values.reset_index(drop=True)),
        rows=places,
        noun="variable",
        samples=samples,
        sheet=sheet and replace(sheet, rows=places),
    )


def _library(name: str, path: Path) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        advice = "install simlab with its extra `formats`, as in pip install '.[formats]'"
        raise InputError(f"{path}: reading this file needs {name}; {advice}") from None
