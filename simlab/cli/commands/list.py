from typing import Annotated

import typer

from simlab.cli.options import Format, FormatOption
from simlab.cli.output import print_records
from simlab.cli.streams import print
from simlab.errors import InputError, unknown

GROUP = "Run"


def command(
    name: Annotated[
        str | None,
        typer.Argument(help="A kind, for its parameters; or an experiment, for its spec."),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show the bundled experiments, and the kinds of model, rule, measure and so on."""
    from simlab.science.core.docstrings import prose
    from simlab.science.core.kinds import kinds_of, load_installed_kinds, roles
    from simlab.science.usual_names import usual_rule, usual_step
    from simlab.spec.document import read_yaml
    from simlab.spec.loading import bundled_experiments

    load_installed_kinds()
    experiments = bundled_experiments()
    kinds = [kind for role in roles() for kind in kinds_of(role).values()]
    if name is None:
        rows = [
            ("experiment", each, read_yaml(path)[0].get("description", ""))
            for each, path in experiments.items()
        ]
        rows += [(kind.role, kind.kind, prose(kind)) for kind in kinds]
        print_records([{"is": a, "name": b, "about": _headline(c)} for a, b, c in rows], format)
    elif name in experiments:
        print(experiments[name].read_text(encoding="utf-8"), end="")
    elif named := [kind for kind in kinds if kind.kind == name]:
        if format is Format.TABLE:
            print(*(f"{kind.role} {name}: {prose(kind)}\n" for kind in named), sep="\n")
        parameters = [
            {
                "of": kind.role,
                "parameter": key,
                "default": "required"
                if field.is_required()
                else _as_typed(field.get_default(call_default_factory=True)),
                "about": " ".join((field.description or "").split()),
            }
            for kind in named
            for key, field in kind.model_fields.items()
        ]
        print_records(parameters, format)
    elif block := usual_rule(name):
        raise InputError(f"unknown name {name!r}; as a rule, that is written {block!r}")
    elif block := usual_step(name):
        raise InputError(f"unknown name {name!r}; as a step, that is written {block!r}")
    else:
        raise InputError(unknown("name", name, [*experiments, *(kind.kind for kind in kinds)]))


def _headline(text: str) -> str:
    return " ".join(text.strip().split("\n\n")[0].split())


def _as_typed(default: object) -> str:
    if default is None:
        return ""
    return (
        str(default).lower()
        if isinstance(default, bool)
        else str(getattr(default, "kind", default))
    )
