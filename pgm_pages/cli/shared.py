"""Options that every command with inputs, or with an output, has without declaring them."""

from contextvars import ContextVar
from typing import Annotated, Any

import typer

forced = ContextVar("forced", default=False)
input_format = ContextVar[str | None]("input_format", default=None)


def add_shared_options(group: Any) -> None:
    declared = typer.Typer(add_completion=False)
    declared.command()(_options)
    for_inputs, for_output = typer.main.get_command(declared).params
    commands = list(group.commands.values())
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        names = {parameter.name for parameter in command.params}
        command.params += [for_inputs] * ("inputs" in names) + [for_output] * ("output" in names)


def _set_input_format(name: str | None) -> None:
    input_format.set(name)


def _set_forced(force: bool) -> None:
    forced.set(force)


def _options(
    _input_format: Annotated[
        str | None,
        typer.Option(
            "--input-format",
            metavar="FORMAT",
            callback=_set_input_format,
            expose_value=False,
            help="Read the inputs as pdf, mets, tei, alto, page, hocr, djvu, features, text, "
            "text-pages (a file a page), csv, tsv, jsonl, parquet or xlsx.",
        ),
    ] = None,
    _force: Annotated[
        bool,
        typer.Option(
            "--force",
            callback=_set_forced,
            expose_value=False,
            help="Replace the output even if it is not an earlier result. Inputs never are.",
        ),
    ] = False,
) -> None:
    pass
