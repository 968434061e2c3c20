"""Telling that two files speak of the same sample."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

_FILE_ENDINGS = re.compile(
    r"[._/-]?(Aligned\.|ReadsPerGene\.|accepted_hits\.).*"
    r"|(?i:([._](sorted|sort|dedup|markdup|htseq|counts?))*"
    r"(\.(bam|sam|cram|cel|txt|tsv|tab|csv|htseq|counts?|gz))+)$"
)


@lru_cache(maxsize=2**17)  # each name meets every column of the sheet
def bare(name: str) -> str:
    """A name without what aligners, R and spreadsheets do to it.

    `aligned/ctl_1.bam` is `ctl_1`; R's `X12.a` is `12-A`; and `007` is `7`.
    """
    stem, is_file = _FILE_ENDINGS.subn("", name.replace("\\", "/"), count=1)
    stem = stem.rpartition("/")[2] if is_file else stem
    stem = re.sub(r"^X(?=\d)", "", stem)
    stem = re.sub(r"^0*(\d+?)(\.0)?$", r"\1", stem)
    return re.sub(r"\W", ".", stem.casefold())


def matched(names: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Each of `names` that is `known`, with its spelling there.

    Names that are not equal must have a `bare` form that no other name on either side has.
    """
    ours, theirs = set(names) - {""}, set(known) - {""}
    others = {name: bare(name) for name in ours - theirs}
    forms = {name: bare(name) for name in theirs - ours}
    counts = Counter([*others.values(), *forms.values()])
    spellings = {form: name for name, form in forms.items() if counts[form] == 2}
    alike = {name: spellings[form] for name, form in others.items() if form in spellings}
    return {name: name for name in ours & theirs} | alike
