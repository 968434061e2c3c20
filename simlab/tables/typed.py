"""The cells of a source that knows its types, such as a DataFrame. Its numbers stay numbers."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

_WORD, _FLOAT, _WHOLE, _TRUTH = range(4)
_KINDS = {"f": _FLOAT, "i": _WHOLE, "u": _WHOLE, "b": _TRUTH}
_EXACT_UP_TO = 2.0**53


@dataclass(frozen=True, slots=True)
class TypedCells:
    """It is indexed as an array is."""

    values: NDArray[np.float64]
    """NaN for a gap. A cell of text has its place among the `words`."""
    kinds: NDArray[np.uint8]
    words: NDArray[Any]

    @classmethod
    def of(cls, frame: "pd.DataFrame") -> Self:
        kinds = np.array([_KINDS.get(dtype.kind, _WORD) for dtype in frame.dtypes], np.uint8)
        values = np.zeros(frame.shape, order="F")
        values[:, kinds != _WORD] = frame.iloc[:, kinds != _WORD].to_numpy(float, na_value=np.nan)
        # A long id would lose its last digits.
        kinds[(kinds == _WHOLE) & (np.abs(values) >= _EXACT_UP_TO).any(axis=0)] = _WORD
        words = frame.iloc[:, kinds == _WORD].astype(object).to_numpy(na_value="").astype("T")
        values[:, kinds == _WORD] = np.arange(words.size).reshape(words.shape)
        return cls(values, np.broadcast_to(kinds, values.shape), np.strings.strip(words.ravel()))

    def __getitem__(self, index: Any) -> "TypedCells":
        return TypedCells(self.values[index], self.kinds[index], self.words)

    @property
    def T(self) -> Self:
        return replace(self, values=self.values.T, kinds=self.kinds.T)

    @property
    def are_numbers(self) -> bool:
        return np.count_nonzero(self.kinds) == self.kinds.size

    @property
    def is_word(self) -> NDArray[np.bool_]:
        return self.kinds == _WORD

    def as_text(self) -> NDArray[Any]:
        text, is_word = np.full(self.values.shape, "", "T"), self.is_word
        text[is_word] = self.words[self.values[is_word].astype(int)]
        for kind, dtype in ((_FLOAT, float), (_WHOLE, np.int64), (_TRUTH, bool)):
            where = (self.kinds == kind) & ~np.isnan(self.values)
            text[where] = self.values[where].astype(dtype).astype("T")
        return text
