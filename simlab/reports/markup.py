"""A table as LaTeX or Markdown, with all its text escaped."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from numbers import Real
from typing import Any, NamedTuple

MISSING = "–"

_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*`"},  # they would join a line break or a ligature
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    MISSING: "--",
    "−": "$-$",
    "±": r"$\pm$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "≠": r"$\neq$",
    "∞": r"$\infty$",
    "√": r"$\surd$",
    "′": "$'$",
}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
# An underscore within a word has no meaning in Markdown, and labels have many.
_MARKDOWN_SPECIALS = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class Estimated(NamedTuple):
    """A value and its Monte Carlo standard error."""

    value: float
    se: float = 0.0

    def rounded(self) -> tuple[str, str]:
        """Both to the second digit of the standard error, which is empty if there is none."""
        size = abs(self.value)
        # A smaller error is what floating point has left of 0.
        if not (math.isfinite(size) and 1e-12 * max(1, size) < self.se < math.inf):
            return f"{self.value:.3e}" if 1e6 <= size < math.inf else exact_value(self.value), ""
        places, power = 1 - _exponent(self.se), _exponent(max(size, self.se))
        power = 0 if -6 < power < 6 else power  # or else the digits would be lost among zeros
        places, suffix = places + power, f"e{power:+03}" if power else ""
        value, se = (round(each / 10.0**power, places) for each in self)
        return f"{value:z.{max(places, 0)}f}{suffix}", f"{se:.{max(places, 0)}f}{suffix}"


def _exponent(value: float) -> int:
    """The power of ten, once it is rounded to two digits."""
    return int(f"{value:.1e}".partition("e")[2])


class TableColumn(NamedTuple):
    heading: str
    cells: Sequence[Any]
    group: str = ""
    """A heading that it shares with its neighbours."""

    @property
    def is_numeric(self) -> bool:
        return all(each is None or _is_number(each) for each in self.cells)

    def texts(self) -> Iterator[tuple[str, str]]:
        """Each cell as text, and its standard error."""
        digits = digits_of(self.cells)
        for cell in self.cells:
            if isinstance(cell, Estimated):
                yield cell.rounded()
            elif cell is None or (isinstance(cell, float) and not math.isfinite(cell)):
                yield MISSING, ""
            elif isinstance(cell, list | tuple):
                yield ", ".join(map(str, cell)), ""
            else:
                yield f"{cell:z.{digits}g}" if isinstance(cell, float) else str(cell), ""


def exact_value(value: float) -> str:
    """Four places, or three digits of a small value."""
    if not math.isfinite(value):
        return MISSING
    value = round(value, 13) + 0.0  # what is left of an exact 0 is rounding
    return f"{value:.4f}" if abs(value) >= 0.01 or value == 0 else f"{value:.3g}"


def digits_of(column: Sequence[Any]) -> int:
    """Four for a computed column; all of them for one that was typed, such as an axis."""
    floats = {value for value in column if isinstance(value, float) and math.isfinite(value)}
    return 10 if all(float(f"{value:.10g}") == value for value in floats) else 4


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Real | Estimated) and not isinstance(cell, bool)


def markdown(columns: Sequence[TableColumn]) -> str:
    """A pipe table, padded so that it also reads well as text."""
    drawn = []
    for column in columns:
        texts = (" ± ".join(filter(None, each)) for each in column.texts())
        title = ", ".join(filter(None, (column.group, column.heading)))
        heading, *cells = map(_escape_markdown, (title, *texts))
        width = max(3, *map(len, (heading, *cells)))
        pad, rule = (str.rjust, "-:") if column.is_numeric else (str.ljust, "--")
        drawn.append([pad(each, width) for each in (heading, rule.rjust(width, "-"), *cells)])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*drawn, strict=True))


def latex(columns: Sequence[TableColumn]) -> str:
    """A booktabs `tabular`. A standard error has a column of its own, so that the ± line up."""
    layout, headings, drawn = "", [], []
    groups: list[str] = []
    for column in columns:
        values, errors = zip(*column.texts(), strict=True)
        heading = _escape_latex(column.heading)
        drawn.append([*map(_latex_number if column.is_numeric else _escape_latex, values)])
        if any(errors):
            layout += "r@{}l"
            headings.append(rf"\multicolumn{{2}}{{c}}{{{heading}}}")
            drawn.append([_latex_number(se, r"{}\pm ") if se else "" for se in errors])
        else:
            layout += "r" if column.is_numeric else "l"
            headings.append(heading)
        groups += [column.group] * (len(drawn) - len(groups))
    head, *rows = (rf"{' & '.join(row)} \\" for row in (headings, *zip(*drawn, strict=True)))
    lines = [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", *_spanners(groups), head]
    return "\n".join([*lines, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"])


def _spanners(groups: Sequence[str]) -> list[str]:
    """A row of the headings that columns share, and a rule under each."""
    cells, rules, last = [], "", 0
    for group, members in groupby(groups):
        width = len(list(members))
        cells.append(rf"\multicolumn{{{width}}}{{c}}{{{_escape_latex(group)}}}")
        rules += rf"\cmidrule(lr){{{last + 1}-{last + width}}}" if group else ""
        last += width
    return [rf"{' & '.join(cells)} \\", rules] if rules else []


MARKUPS: dict[str, Callable[[Sequence[TableColumn]], str]] = {"latex": latex, "markdown": markdown}


def one_line(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)


def _escape_latex(text: str) -> str:
    apart = re.split(r"(?<=-)(?=-)", one_line(text))  # two hyphens would make a dash
    return "{}".join("".join(map(_latex_character, part)) for part in apart)


def _latex_character(char: str) -> str:
    form = unicodedata.decomposition(char).partition(" ")[0]
    if form in ("<sub>", "<super>"):  # pdfLaTeX stops at most of them
        return rf"\text{form[1:-1]}script{{{_escape_latex(unicodedata.normalize('NFKC', char))}}}"
    if char not in _GREEK:
        return _LATEX.get(char, char)
    name = unicodedata.name(char).split()[-1].lower().replace("lamda", "lambda")
    return f"$\\{name.capitalize() if char.isupper() else name}$"


def _latex_number(text: str, sign: str = "") -> str:
    if text == MISSING:
        return _LATEX[MISSING]
    mantissa, _, exponent = text.partition("e")
    power = rf" \times 10^{{{int(exponent)}}}" if exponent else ""
    return f"${sign}{mantissa}{power}$"
