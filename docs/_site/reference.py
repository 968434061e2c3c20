"""A Sphinx extension that writes the reference from the running package."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from importlib import import_module

import typer
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective
from typer.core import TyperArgument

import simlab.kinds
from simlab.cli.app import app as program


class PublicNames(SphinxDirective):
    """`.. public-names:: MODULE` documents the functions and classes of its `__all__`."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        module = import_module(self.arguments[0])
        lines = [f".. automodule:: {module.__name__}", ""]
        sections = defaultdict(list)
        for name in module.__all__:
            if callable(value := getattr(module, name)):
                sections[_section(module, value)] += _entry(module, name, value)
        for title, entries in sorted(sections.items()):
            lines += [title, "-" * len(title), "", *entries]
        return self.parse_text_to_nodes("\n".join(lines), allow_section_headings=True)


def _section(module: object, value: object) -> str:
    if not inspect.isclass(value):
        return "Functions"
    if module is not simlab.kinds:
        return "Classes"
    return f"{value.role.capitalize()}s" if hasattr(value, "role") else "Values of other keys"


def _entry(module: object, name: str, value: object) -> Iterator[str]:
    if not inspect.isclass(value):
        yield f".. autofunction:: {name}"
    else:
        yield f".. autoclass:: {name}"
        # A built-in kind is only ever constructed, so its methods are of no use to a reader.
        if module is not simlab.kinds and (members := list(_own_members(value))):
            yield f"   :members: {', '.join(members)}"
    yield ""


def _own_members(cls: type) -> Iterator[str]:
    """The members that are meant for users. The rest have a docstring with no sections."""
    for name in dir(cls):
        member = inspect.getattr_static(cls, name, None)
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        is_ours = inspect.isfunction(function) and function.__module__.startswith("simlab.")
        if is_ours and not name.startswith("_") and (text := inspect.getdoc(function)):
            is_required = getattr(member, "__isabstractmethod__", False)
            if is_required or "\n---" in text:
                yield name


def escape_bars(app: Sphinx, what: str, name: str, obj: object, options: object, lines: list[str]):
    """In a docstring, |t| is an absolute value. reStructuredText would take it for markup."""
    for index, line in enumerate(lines):
        if line.lstrip().startswith(">>>"):
            break
        lines[index] = re.sub(r"(`+[^`]*`+)|\|", lambda found: found[1] or r"\|", line)


class Commands(SphinxDirective):
    """`.. commands::` documents each command, with its arguments and options."""

    def run(self) -> list[nodes.Node]:
        lines = []
        for name, command in typer.main.get_command(program).commands.items():
            lines += [f"simlab {name}", "-" * len(f"simlab {name}"), "", command.help, ""]
            if command.params:
                lines += [".. list-table::", "   :class: options", ""]
            for parameter in command.params:
                lines += [f"   * - ``{_usage(parameter)}``", f"     - {_meaning(parameter)}"]
            lines.append("")
        sections = self.parse_text_to_nodes("\n".join(lines), allow_section_headings=True)
        for section in sections:
            section["support_smartquotes"] = False  # or an option's two hyphens become a dash
        return sections


def _usage(parameter) -> str:
    if isinstance(parameter, TyperArgument):
        return parameter.metavar or parameter.name.upper()
    flags = " / ".join(parameter.opts + parameter.secondary_opts)
    return flags if parameter.is_flag else f"{flags} {parameter.metavar or 'VALUE'}"


def _meaning(parameter) -> str:
    sentences = [parameter.help or ""]
    if isinstance(parameter.default, Enum):
        choices = ", ".join(f"``{choice}``" for choice in type(parameter.default))
        sentences.append(f"The choices are {choices}.")
    if parameter.default is not None and not isinstance(parameter.default, bool):
        sentences.append(f"The default is ``{parameter.default}``.")
    return " ".join(sentences)


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-docstring", escape_bars)
    app.add_directive("public-names", PublicNames)
    app.add_directive("commands", Commands)
