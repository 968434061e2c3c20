"""Draw the manual's figures, by running the commands that its pages show.

    python docs/figures/draw.py [NAME ...]

The stores are kept in results/figures, so a second run only draws. `nki_regression` is skipped
unless SIMLAB_TEST_DATA names a folder with nki295.csv.gz.
"""

import contextlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageOps

from simlab.cli.app import app

FIGURES = Path(__file__).resolve().parent
DOCS = FIGURES.parent
WORK = DOCS.parent / "results" / "figures"
GUIDES = ("getting-started.md", "publication.md")  # each draws from the first spec that it shows
NKI = "nki295.csv.gz"
MOST_PIXELS = 1400


def recipes() -> Iterator[tuple[str, list[str]]]:
    """The name of each figure, and the commands that draw it."""
    gallery = (DOCS / "gallery.md").read_text(encoding="utf-8").replace("\\\n", "")
    for block, name in re.findall(r"```console\n([^`]*)```\s+!\[.*\]\(figures/(\w+)", gallery):
        yield name, [line.removeprefix("$ ") for line in block.splitlines()]
    for page in GUIDES:
        text = (DOCS / page).read_text(encoding="utf-8").replace("\\\n", "")
        file, spec = re.findall(r"# file: (\S+)\n([^`]*)", text)[0]
        Path(file).write_text(spec, encoding="utf-8")
        for command, name in re.findall(r"^(simlab plot .* --out (\w+)\.png)$", text, re.MULTILINE):
            yield name, [f"simlab run {file}", command]


def draw(name: str, commands: list[str]) -> None:
    for command in commands:
        print("$", command, flush=True)
        app(shlex.split(command)[1:], standalone_mode=False)
    drawn = f"{name}.png" if "--out" in commands[-1] else f"results/{name}.png"
    with Image.open(drawn) as original:
        image = original.convert("RGB")
    image.thumbnail((MOST_PIXELS, MOST_PIXELS), Image.Resampling.LANCZOS)
    # Pages stretch a figure to their width, so margins keep a narrow one's text at the usual size.
    left = (MOST_PIXELS - image.width) // 2
    image = ImageOps.expand(image, (left, 0), "white")
    # A palette makes the file several times smaller.
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(FIGURES / f"{name}.png", optimize=True)


def main(wanted: list[str]) -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    if (folder := os.environ.get("SIMLAB_TEST_DATA")) and Path(folder, NKI).exists():
        shutil.copyfile(Path(folder, NKI), WORK / NKI)
    with contextlib.chdir(WORK):
        known = dict(recipes())
        if unknown := set(wanted) - set(known):
            sys.exit(f"there is no figure {min(unknown)!r}; choose from {', '.join(known)}")
        for name in wanted or known:
            if NKI in known[name][0] and not Path(NKI).exists():
                print(f"Skipping {name}, which needs {NKI}.")
            else:
                draw(name, known[name])


if __name__ == "__main__":
    main(sys.argv[1:])
