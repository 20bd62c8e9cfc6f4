"""The one HTML page, with its styles and scripts inside it, for the explorer and the report."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pgm_pages.views.explorer.beliefs import Json
from pgm_pages.views.text_metrics import printable

_STYLES = ("base", "map", "layout")
_SHARED = ("common", "map", "panels", "grammar", "documents", "outline")
_EDITING = (
    "correcting",
    "learning",
    "outline_edits",
    "images",
    "contact_sheet",
    "downloads",
    "subjects",
)
_LIVE = (*_SHARED, "server", *_EDITING, "main")
_REPORT = (*_SHARED, "stored", "main")


def render(title: str, data: Json, corrections: Path | None = None, subjects: bool = False) -> str:
    """The explorer if there is a file of `corrections` to write to, and otherwise a report."""
    live = corrections is not None
    script = _joined("scripts", "js", _LIVE if live else _REPORT)
    # The browser itself then refuses any other script, and anything from another address.
    policy = (
        f"default-src 'none'; script-src 'sha256-{_hashed(script)}'; style-src 'unsafe-inline'; "
        "base-uri 'none'; img-src data:" + (" 'self'; connect-src 'self'" if live else "")
    )
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template("explorer.html").render(
        title=printable(title),
        live=live,
        subjects=subjects,
        corrections=corrections,
        policy=policy,
        styles=Markup(_joined("styles", "css", _STYLES)),
        script=Markup(script),
        data=data | {"live": live},
    )


def _joined(folder: str, suffix: str, names: tuple[str, ...]) -> str:
    home = files(__package__) / "templates" / folder
    return "\n".join((home / f"{name}.{suffix}").read_text("utf-8") for name in names)


def _hashed(script: str) -> str:
    return b64encode(sha256(script.encode()).digest()).decode()
