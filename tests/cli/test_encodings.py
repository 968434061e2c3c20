"""Redirected output on Windows is in a code page that lacks most symbols."""

import io
from contextlib import redirect_stdout

import pytest

import simlab
from simlab.cli.app import app, main
from tests.runner.tools import SPEC


def printed(encoding, *arguments):
    out = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    with redirect_stdout(out), pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    assert not stop.value.code
    return out.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_the_list_and_all_help_can_be_printed(encoding):
    assert "obc_vs_histogram" in printed(encoding, "list")
    assert "Usage" in printed(encoding, "--help")
    for command in app.registered_commands:
        assert "Usage" in printed(encoding, command.name, "--help")


def test_a_label_outside_the_code_page_is_escaped(tmp_path):
    rules = [{"kind": "histogram", "name": "ψé"}]
    simlab.run(SPEC | {"rules": rules, "estimators": [], "trials": 5}, tmp_path / "out.zarr")
    for format in ("table", "csv"):
        assert r"\u03c8é" in printed("cp1252", "summary", tmp_path / "out.zarr", "--format", format)
