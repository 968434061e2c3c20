"""The report and the gallery."""

import json
from html.parser import HTMLParser

import pytest

import simlab
from simlab.reports import gallery
from simlab.reports.papers import exhibit
from tests.helpers import cli

MARKUP = "<script>alert(1)</script>"
SPEC = {
    "name": MARKUP,
    "description": MARKUP,
    "trials": 3000,
    "sweep": {"size": {MARKUP: 6, "=1+1": 12}},
    "model": {"kind": "dirichlet", "bins": 8, "c": {"beta": [1, 1]}},
    "sample": {"n": "$size"},
    "rules": [{"kind": "histogram", "name": MARKUP}, "obc"],
    "estimators": ["loo", "bayes"],
}

# For each figure, how many claims it has. All must hold but the three that docs/analysis.md lists.
CLAIMS = {
    "fig1": 2,
    "fig2": 2,
    "fig3": 4,
    "fig4": 4,
    "fig5": 3,
    "variance": 5,
    "estimators": 6,
    "correlation": 5,
    "joint": 2,
    "conditional": 4,
    "hughes": 4,
    "jackknife": 4,
    "bagging": 2,
    "convergence": 6,
}
KNOWN_NOT_TO_HOLD = {
    "variance": ["The approximate variance is quite accurate (within 20%), most so for large n."],
    "correlation": [
        "In small samples (n = 20) it is higher for resubstitution than for leave-one-out."
    ],
    "conditional": ["The conditional mean rises with the estimate."],
}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, text):
        self.texts += [text.strip()] if text.strip() else []


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "study.zarr"
    simlab.run(SPEC, path)
    return path


def test_a_report_is_self_contained_and_keeps_text_as_text(store, tmp_path):
    assert cli("report", store, "--out", tmp_path / "r.html").status == 0
    page = Page(tmp_path / "r.html")
    assert "script" not in page.tags
    assert len(page.links) == 4
    assert all(link.startswith("data:image/png") for link in page.links)
    heading = page.texts.index("Mean true error: each rule against obc, the best on average")
    gap = simlab.difference(store, rule="obc").true_mean.mean().item()
    assert page.texts[heading + 8 :][:5] == [MARKUP, "2", "0", "0", f"{gap:+.4f}"]
    assert {"No trial failed.", "numpy"} <= set(page.texts)
    assert "'=1+1" in cli("summary", store, "--format", "csv").out


def test_a_report_on_a_selection_tells_of_failures_and_missing_trials(store, tmp_path):
    result = simlab.open_result(store).sel(rule="obc", estimator="loo", size="=1+1").load()
    result.estimated_error[:7] = float("nan")
    result.done[-1000:] = False
    texts = Page(simlab.report(result, tmp_path / "r.html")).texts
    assert "The store is partial: 2,000 of 3,000 trials are there." in texts
    assert texts[texts.index("Spec") - 3 :][:3] == ["obc", "loo", "7"]


@pytest.mark.slow
@pytest.mark.parametrize("name", gallery.FIGURES)
def test_each_figure_is_computed_and_judged(name, tmp_path, monkeypatch):
    monkeypatch.setattr(exhibit, "_QUICK_SHARE", 500)
    outcome = cli("reproduce", name, "--quick", "--out", tmp_path, "--format", "json")
    claims, texts = json.loads(outcome.out), Page(tmp_path / "index.html").texts
    assert (tmp_path / f"{name}.png").exists()
    assert len(claims) == CLAIMS[name]
    failing = [claim["claim"] for claim in claims if not claim["holds"]]
    assert failing == KNOWN_NOT_TO_HOLD.get(name, [])
    assert texts.count("✓ holds") == sum(claim["holds"] for claim in claims)
    assert texts.count("✗ does not hold") == sum(not claim["holds"] for claim in claims)
    assert not any("nan" in claim["computed"] for claim in claims)


def test_a_verdict_fails_when_the_numbers_do(tmp_path, monkeypatch):
    assert simlab.reproduce("bagging", tmp_path).holds.all()
    swapped = [{"kind": "histogram", "name": "bagging"}]
    swapped += [{"kind": "bagging", "members": "$members", "name": "histogram"}]
    spec = exhibit.Bench.spec
    monkeypatch.setattr(exhibit.Bench, "spec", lambda self, name: spec(self, name, rules=swapped))
    assert not simlab.reproduce("bagging", tmp_path).holds[0]


def test_an_unknown_figure_is_refused(tmp_path):
    outcome = cli("reproduce", "hughs", "--out", tmp_path / "gallery")
    assert (outcome.status, "did you mean 'hughes'" in outcome.err) == (2, True)
    assert not (tmp_path / "gallery").exists()
