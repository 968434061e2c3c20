"""Self-contained HTML. Whatever fills a template is escaped."""

import base64
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from matplotlib.figure import Figure

from simlab.errors import InputError
from simlab.reports.style import png


class Image(NamedTuple):
    source: str
    width: int

    @classmethod
    def of(cls, chart: Figure) -> "Image":
        encoded = base64.b64encode(png(chart)).decode()
        return cls(f"data:image/png;base64,{encoded}", round(100 * chart.get_figwidth()))


def page_path(out: str | PathLike[str]) -> Path:
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: the name must end in .html")
    return Path(out)


def write_page(template: str, out: Path, **content: Any) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("simlab.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(templates.get_template(template).render(content), encoding="utf-8")
