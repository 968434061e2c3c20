from simlab.cli.output import print_json

GROUP = "Run"


def command() -> None:
    """Print the JSON Schema of a spec, for editors."""
    from simlab.spec.schema import json_schema

    print_json(json_schema())
