"""Every public name has a full docstring in NumPy's style, and its examples run."""

import doctest
import inspect
import pydoc
import re
from importlib import import_module

import cloudpickle
import pytest

import simlab
from simlab.extending import SimpleOutput, SimpleRule
from simlab.kinds import Cv
from simlab.science.core.digests import digest_of
from simlab.science.core.kinds import SpecBlock, built_in_kinds, roles
from simlab.spec.schema import json_schema
from simlab.workflows.assessment.classifier import TableClassifier
from simlab.workflows.assessment.result import Assessment
from tests.released.surface import MODULES

PUBLIC = {
    name: value
    for module in [simlab, *(import_module(f"simlab.{name}") for name in MODULES)]
    for name in module.__all__
    if not inspect.ismodule(value := getattr(module, name))
} | {"Assessment": Assessment, "TableClassifier": TableClassifier}
# The public methods of the classes that have no `__public__` to name them.
METHODS = {
    "Assessment": ["to_dict", "records", "spec", "write_spec"],
    "Classifiers": ["predict", "scores", "probabilities", "form"],
    "HistogramClassifier": ["fit", "predict"],
    "OptimalBayesianClassifier": ["fit", "predict", "predict_proba", "error_interval"],
    "Responses": ["total", "mean"],
    "TableClassifier": ["fit", "predict", "decision_function", "predict_proba"],
    "Wrapper": ["respond"],
}
SLOW = {"cod"}


def sections(value):
    """The text under each heading of a docstring. The summary's heading is empty."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(value) or "", flags=re.MULTILINE)
    return dict(zip(["", *parts[1::2]], parts[::2], strict=True))


def described(section):
    """The names of a section's entries that have a description."""
    headings = re.findall(r"^(\S.*?)(?: :.*)?\n +\S", section, flags=re.MULTILINE)
    return {name.strip("*\\") for heading in headings for name in heading.split(", ")}


def assert_documented(value):
    found = sections(value)
    assert found[""].strip(), "it has no summary"
    takes_a_message_alone = inspect.isclass(value) and value.__init__ is RuntimeError.__init__
    parameters = () if takes_a_message_alone else inspect.signature(value).parameters
    names = {name for name in parameters if name != "self" and not name.startswith("_")}
    documented = described(found.get("Parameters", ""))
    assert documented <= names
    assert names <= documented | described(found.get("Attributes", ""))
    if inspect.isfunction(value) and str(value.__annotations__.get("return", "")) != "None":
        assert described(found.get("Returns", "")), "it does not say what it returns"


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_describes_its_parameters_and_its_result(name):
    assert_documented(PUBLIC[name])


@pytest.mark.parametrize(
    ("name", "member"),
    [(name, member) for name, members in METHODS.items() for member in members]
    + [
        (name, member)
        for name in simlab.extending.__all__
        for member in getattr(PUBLIC[name], "__public__", ())
    ],
)
def test_a_public_member_is_described(name, member):
    value = getattr(PUBLIC[name], member)
    if callable(value):
        assert_documented(value)
    elif isinstance(value, property):
        assert inspect.getdoc(value)
    else:
        assert any(
            member in described(sections(each).get("Attributes", ""))
            for each in PUBLIC[name].__mro__
        )


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in PUBLIC]
)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = sections(PUBLIC[name]).get("Examples", "")
    example = doctest.DocTestParser().get_doctest(text, {"__name__": "__main__"}, name, None, 0)
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(example, out=report.append)
    assert attempted, "it has no example"
    assert not failed, "".join(report)


def test_every_built_in_kind_is_checked_here():
    kinds = {kind for role in set(roles()) - {"output"} for kind in built_in_kinds(role).values()}
    assert kinds <= set(PUBLIC.values())


def shown_by_help(value):
    return pydoc.render_doc(value, renderer=pydoc.plaintext)


@pytest.mark.parametrize(
    "name", [name for name, value in PUBLIC.items() if isinstance(value, type(SpecBlock))]
)
def test_help_shows_the_fields_and_nothing_of_pydantic(name):
    text = shown_by_help(PUBLIC[name])
    assert all(f" {field} : " in text for field in PUBLIC[name].model_fields)
    assert not re.search(r"model_(dump|config|fields)|__pydantic|Annotated", text)
    assert text.count("\n") < 150


def test_an_object_and_a_signature_tell_as_much_as_the_class():
    expected = "(*, folds=10, repeats=1, pool=None, stratify=False, c=None, "
    expected += "ignore_groups=False, name=None)"
    assert "folds : int, default 10\n    The number of parts" in inspect.getdoc(Cv())
    assert str(inspect.signature(Cv)) == expected
    assert shown_by_help(Cv()).splitlines()[1:] == shown_by_help(Cv).splitlines()[1:]


def test_a_users_kind_gets_the_same_help():
    class Shrunk(SimpleRule):
        """Shrinks the means.

        Notes
        -----
        It is slow.
        """

        amount: float
        """How far."""
        standardize: bool = True

        def centroids(self, X, y):
            """The shrunken means."""

    for each in (Shrunk, cloudpickle.loads(cloudpickle.dumps(Shrunk))):
        found = sections(each)
        assert list(found) == ["", "Parameters", "Notes"]
        assert found["Parameters"].startswith("amount : float\n    How far.\n")
        assert {"standardize", "select", "name"} < described(found["Parameters"])
        assert "The shrunken means." in shown_by_help(each)
        assert "train(self" in shown_by_help(each)


def test_a_parameters_section_that_a_user_wrote_stands():
    class Own(SimpleRule):
        """Mine.

        Parameters
        ----------
        power : float
            In my words.
        """

        power: float = 1

    assert described(sections(Own)["Parameters"]) == {"power"}


def test_the_generated_help_stays_out_of_stores_digests_and_the_schema():
    class Spread(SimpleOutput):
        power: float = 1

        def record_one(self, X, y, classifier, distribution):
            return X.std() ** self.power

    before = digest_of(Spread)
    assert "power : float, default 1" in inspect.getdoc(Spread)
    assert Spread().variable().meaning == "spread"
    Spread.__doc__ = "The spread of the points."
    assert Spread().variable().meaning == "spread of the points"
    assert digest_of(Spread) == before
    assert not re.search(">>>|-----", str(json_schema()))
