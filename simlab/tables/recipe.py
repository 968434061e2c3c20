"""How a table's values were made from its file, so that new samples can be read alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from simlab.errors import InputError, listed, unknown
from simlab.tables.grid import is_missing, tidy

if TYPE_CHECKING:
    import pandas as pd

Transform = Literal["log2", "log_cpm"]
Values = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Recipe:
    words: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The features that are text, whose values are places among these words."""
    transform: Transform | None = None
    counted: tuple[str, ...] = ()
    """Under `log_cpm`, the genes whose counts make up a sample's total."""
    cuts: Mapping[str, Values] = field(default_factory=dict)
    """The features that were split into levels. A value on a cut goes below it."""

    def apply(self, frame: "pd.DataFrame", features: Sequence[str]) -> Values:
        """(samples, features), with NaN for a gap."""
        if absent := [name for name in (*features, *self.counted) if name not in frame.columns]:
            raise InputError(f"the samples lack the features {listed(absent)}")
        values = np.empty((len(frame), len(features)))
        numeric = [place for place, name in enumerate(features) if name not in self.words]
        values[:, numeric] = _numbers(frame, [features[place] for place in numeric])
        if self.transform:
            totals = np.nansum(_numbers(frame, self.counted), axis=1) if self.counted else None
            values[:, numeric] = transformed(values[:, numeric], totals)
        for place, name in enumerate(features):
            if name in self.words:
                values[:, place] = [self._code(name, cell) for cell in frame[name]]
            elif name in self.cuts:
                values[:, place] = levels_of(values[:, place], self.cuts[name])
        return values

    def _code(self, name: str, cell: object) -> float:
        if cell is None or is_missing(text := tidy(cell)):
            return np.nan
        if text not in self.words[name]:
            raise InputError(f"{name}: {unknown('value', text, self.words[name])}")
        return self.words[name].index(text)


def transformed(values: Values, totals: Values | None) -> Values:
    """log2(x + 1), of counts per million if there are `totals`."""
    return np.log2(1 + (values if totals is None else values / totals[:, None] * 1e6))


def levels_of(values: Values, cuts: Values) -> Values:
    return np.where(np.isnan(values), np.nan, np.searchsorted(cuts, values))


def _numbers(frame: "pd.DataFrame", names: Sequence[str]) -> Values:
    part = frame[list(names)]
    return part.mask(part.isin(["?"])).to_numpy(float, na_value=np.nan)
