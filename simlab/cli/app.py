"""The `simlab` program: its commands, and how it ends."""

import atexit
import faulthandler
import gc
import io
import sys
import warnings
from typing import Annotated, Any

import typer

from simlab import __version__
from simlab.cli import streams
from simlab.cli.commands import data, figures, results, running, solve, specs
from simlab.errors import InputError, RunError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)

_COMMANDS = {
    name.removesuffix("_command"): (module.GROUP, function)
    for module in (data, figures, results, running, solve, specs)
    for name, function in vars(module).items()
    if name.endswith("_command")
}
for _name, (_group, _function) in sorted(_COMMANDS.items()):
    app.command(_name, rich_help_panel=_group)(streams.guarded(_function))


def _print_version(asked: bool) -> None:
    if asked:
        print("simlab", __version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Monte Carlo and exact studies of small-sample classification and error estimation."""


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # Otherwise the collector walks the numerical stack's objects all through its import, and
        # again at exit, for a second in all.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # A plug-in that crashes takes this process with it, unless it is in a worker process.
        faulthandler.enable()
        streams.claim_standard_output()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output on Windows is in a code page that lacks most symbols.
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="simlab")
        except (InputError, RunError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2 if isinstance(error, InputError) else 1)
        finally:
            if arguments is None:  # for whatever a library prints at exit
                sys.stdout.flush()
                sys.stdout = sys.stderr
