"""`pgm-pages serve`: rankers behind Annif's REST API."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated

import typer

from pgm_pages.cli import options
from pgm_pages.cli.console import note
from pgm_pages.cli.inputs import load_ranker, model_file
from pgm_pages.cli.subjects import DEFAULT_MODEL
from pgm_pages.errors import SettingError, listing

EXAMPLES = options.examples(
    "pgm-pages serve",
    "pgm-pages serve lcc catalogue.pgmp --port 8080",
    'curl -d "text=The orbits of comets" http://127.0.0.1:5000/v1/projects/lcc/suggest',
)


def serve(
    models: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[MODEL]...",
            help=f"Rankers, each a project under its name; by default {DEFAULT_MODEL}.",
            show_default=False,
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 is any free one.")] = 5000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets in anyone who can reach it.")
    ] = "127.0.0.1",
) -> None:
    """Suggest subjects over HTTP, to any client of Annif's REST API."""
    files = [model_file(model) for model in models or [DEFAULT_MODEL]]
    names = [file.stem for file in files]
    if twice := {name for name in names if names.count(name) > 1}:
        raise SettingError(f"two models are named {listing(twice)}: rename one of the files")
    from pgm_pages.servers.subjects import Project, listen

    projects = [
        Project(
            file.stem,
            load_ranker(str(file)).model_,
            datetime.fromtimestamp(file.stat().st_mtime, UTC),
        )
        for file in files
    ]
    server, socket, address = listen(projects, host, port)
    note(f"Serving {', '.join(names)} at {address} until you press Ctrl+C.")
    with suppress(KeyboardInterrupt):
        server.run([socket])
