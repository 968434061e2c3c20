"""YAML as plain data that remembers where each value was written."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from simlab import limits
from simlab.errors import InputError, Place

_COUNTS = {
    "trials",
    "samples_per_distribution",
    "n",
    "bins",
    "features",
    "resamples",
    "test_points",
}
_SLIPS = {
    "^[^#]*\xa0": "has a no-break space (U+00A0); type an ordinary one",
    "^```": "remove the ``` lines, which are no part of the spec",
    r"^\s*\w+:[^\s:]+\s*$": "put a space after the colon",
}


@dataclass(frozen=True)
class Origin:
    """Where a spec came from."""

    name: str = "spec"
    folder: Path = field(default_factory=Path.cwd)
    """What paths in the spec are relative to."""
    sources: Mapping[Place, str] = field(default_factory=dict)
    """The file and line, or the option, that gave each value."""

    def explain(self, error: InputError) -> InputError:
        """The error with its source and its keys in front."""
        place = error.place
        prefixes = (place[:length] for length in range(len(place), 0, -1))
        source = next((self.sources[each] for each in prefixes if each in self.sources), self.name)
        keys = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place)
        return InputError(": ".join(filter(None, [source, keys.removeprefix("."), str(error)])))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            with under():
                yield
        except InputError as error:
            raise self.explain(error) from None


@contextmanager
def under(*keys: str | int) -> Iterator[None]:
    """Report any fault in the input as one `InputError`, placed below these keys."""
    try:
        yield
    except InputError as error:
        raise error.under(*keys) from None
    except ValidationError as error:
        raise _first_fault(error).under(*keys) from None


def _first_fault(error: ValidationError) -> InputError:
    fault = error.errors()[0]
    place, given = fault["loc"], fault["input"]
    if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
        return cause.under(*place)
    if fault["type"] == "missing":
        missing = f"`{place[-1]}`" if isinstance(place[-1], str) else "more values"
        return InputError(f"needs {missing}", place[:-1])
    if fault["type"] == "model_type":
        return InputError(f"must be a mapping of keys to values, not {given!r:.60}", place)
    message = re.sub(r"^(Input|Tuple|String) should", "must", fault["msg"])
    message = message.replace("valid tuple", "list").removeprefix("Value error, ")
    hint = ""
    if isinstance(given, str) and re.fullmatch(r"[\d., ]+", given):
        message = message.partition(", unable")[0]
        hint = "; write numbers as 100000, 100_000 or 0.5"
    shown = "empty" if given is None else f"{given!r:.60}"
    return InputError(f"{message.removesuffix(' after validation')}, not {shown}{hint}", place)


def read_yaml(path: Path) -> tuple[Any, Origin]:
    try:
        with path.open("rb") as file:
            text = file.read(limits.SPEC_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(text) > limits.SPEC_BYTES:
        raise InputError(f"{path}: larger than the limit of {limits.SPEC_BYTES:,} bytes for a spec")
    data, lines = parse_yaml(text, str(path))
    sources = {place: f"{path}, line {line}" for place, line in lines.items()}
    return data, Origin(str(path), path.absolute().parent, sources)


def parse_yaml(text: str | bytes, name: str) -> tuple[Any, dict[Place, int]]:
    """The data, and the line of each value."""
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = limits.SPEC_DEPTH
    lines: dict[Place, int] = {}
    try:
        root = yaml.compose(text)
        if root is None:
            return None, lines
        for count, (place, line) in enumerate(_walk(root, ())):
            if count > limits.SPEC_VALUES:
                raise InputError(f"{name}: more than the limit of {limits.SPEC_VALUES:,} values")
            lines.setdefault(place, line)
        return yaml.constructor.construct_document(root), lines
    except MarkedYAMLError as error:
        raise InputError(_syntax_message(error, name, text)) from None
    except YAMLError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name}: not UTF-8 text ({cause}); save it as UTF-8") from None
    except InputError:
        raise
    except (ValueError, TypeError) as error:  # an impossible date, or a key that is a block
        raise InputError(f"{name}: {error}") from None


def as_yaml(data: Any, flow: bool | None = None, width: int = 200) -> str:
    """With the keys in their own order. By default, only the innermost blocks have brackets."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = flow, width
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(data, text)
    return text.getvalue()


def _syntax_message(error: MarkedYAMLError, name: str, text: str | bytes) -> str:
    mark = error.problem_mark or error.context_mark
    # YAML often notices a slip only on the next line.
    lines = (text if isinstance(text, str) else text.decode(errors="replace")).splitlines()
    first = max(0, mark.line - 1)
    for number, line in enumerate(lines[first : mark.line + 1], first + 1):
        for pattern, advice in _SLIPS.items():
            if re.search(pattern, line):
                return f"{name}, line {number}: {advice}"
    message = f"{name}, line {mark.line + 1}: {error.problem}"
    if "'\\t'" in str(error.problem):
        return f"{message}; indent with spaces, not tabs"
    if error.context and error.context_mark:
        return f"{message} ({error.context}, from line {error.context_mark.line + 1})"
    return message


def _walk(node: Node, place: Place) -> Iterator[tuple[Place, int]]:
    """Every value's place and line, aliases expanded; refuses what YAML would misread."""
    yield place, node.start_mark.line + 1
    if len(place) > limits.SPEC_DEPTH:
        raise _refusal(node, f"nested deeper than the limit of {limits.SPEC_DEPTH}")
    if isinstance(node, SequenceNode):
        for index, item in enumerate(node.value):
            _check_comma(node.value[index - 1] if index else None, item)
            yield from _walk(item, (*place, index))
    elif isinstance(node, MappingNode):
        seen: dict[str, int] = {}
        for index, (key, value) in enumerate(node.value):
            _check_comma(node.value[index - 1][1] if index else None, key, is_key=True)
            label, line = str(key.value), key.start_mark.line + 1
            if label in seen:
                raise _refusal(key, f"repeated key {label!r}, first given on line {seen[label]}")
            if label in _COUNTS and re.fullmatch(r"[1-9]\d{0,2}\.000", str(value.value)):
                raise _refusal(value, f"the point in {value.value} is ambiguous; leave it out")
            seen[label] = line
            yield (*place, label), line
            yield from _walk(value, (*place, label))


def _check_comma(before: Node | None, node: Node, is_key: bool = False) -> None:
    """In brackets, YAML reads 100,000 as two numbers."""
    if before is None or before.end_mark.index + 1 != node.start_mark.index:
        return
    digits = r"\d+" if is_key else r"0\d\d"
    if re.fullmatch(r"\d+", str(before.value)) and re.fullmatch(digits, str(node.value)):
        raise _refusal(
            node,
            f"the comma splits {before.value},{node.value} into two values; "
            "write numbers as 100000, 100_000 or 0.5",
        )


def _refusal(node: Node, problem: str) -> MarkedYAMLError:
    return MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
