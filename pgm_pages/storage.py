"""Model files: a zip of one JSON manifest and NumPy arrays, with nothing executable in it.

A model is saved as a tree of JSON values, arrays and frozen dataclasses marked `@storable`.
The names given to `@storable` and those dataclasses' field names are the file format: changing
one needs a new `FORMAT_VERSION` and a migration in `_opened`.
"""

import dataclasses
import json
import math
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from pgm_pages.atomic import PathLike, writing
from pgm_pages.errors import ModelFileError, listing

if TYPE_CHECKING:
    from pgm_pages.model import PageModel

FORMAT = "pgm-pages model"
FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 16 << 30
BUNDLED = Path(__file__).parent / "models"

_MANIFEST = "model.json"
# Each class has a `from_state` classmethod. They are named, not imported: they import this module.
_MODELS = {
    "page classifier": ("pgm_pages.classifier", "PageClassifier"),
    "category ranker": ("pgm_pages.ranker", "CategoryRanker"),
}
_PARTS: dict[str, Any] = {}
_Class = TypeVar("_Class", bound=type)


def storable(name: str) -> Callable[[_Class], _Class]:
    """Let a dataclass be part of a model file, under a name that must never change.

    Its `__post_init__` should `require` consistent shapes: compiled loops do not check bounds.
    """

    def register(part: _Class) -> _Class:
        _PARTS[name] = part
        return part

    return register


def require(condition: object, what: str) -> None:
    """Reject a model part whose fields do not fit together."""
    if not condition:
        raise ValueError(f"inconsistent {what}")


def save(path: PathLike, kind: str, state: Mapping[str, Any]) -> None:
    """Write a model atomically. The same model always gives the same bytes."""
    arrays: list[np.ndarray] = []
    manifest = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "kind": kind,
        "state": _encode(state, arrays),
    }
    with writing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(_MANIFEST, "w", force_zip64=True) as member:
            member.write(json.dumps(manifest).encode())
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, np.asarray(array, order="C"), allow_pickle=False)


def bundled_models() -> list[str]:
    """The names that `load` accepts in place of a path."""
    return sorted(path.stem for path in BUNDLED.glob("*.pgmp"))


def locate(model: PathLike) -> Path:
    """The file of a model, given its path or the name of a bundled one."""
    if Path(model).is_file():
        return Path(model)
    if str(model) in bundled_models():
        return BUNDLED / f"{model}.pgmp"
    raise ModelFileError(
        f"there is no model file {model}; the bundled models are {listing(bundled_models())}"
    )


def load(model: PathLike) -> Any:
    """Open a saved `PageClassifier` or `CategoryRanker`, by path or by bundled name."""
    with _opened(model) as (archive, manifest):
        module, name = _MODELS[manifest["kind"]]
        model_class = getattr(import_module(module), name)
        return model_class.from_state(_decode(manifest["state"], archive))


def load_page_model(model: PathLike) -> "PageModel":
    """Only a page classifier's parameters, which spares the second that scikit-learn takes."""
    from pgm_pages.model import PageModel

    with _opened(model) as (archive, manifest):
        if manifest["kind"] != "page classifier":
            raise ModelFileError(f"{model} is a {manifest['kind']}, not a page classifier")
        parameters = _decode(manifest["state"], archive)["model"]
        if not isinstance(parameters, PageModel):
            raise ValueError("no page model in it")
        return parameters


@contextmanager
def _opened(model: PathLike) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    path = locate(model)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ModelFileError(f"{path} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB")
            manifest = json.loads(archive.read(_MANIFEST))
            require(manifest["format"] == FORMAT and manifest["version"] >= 1, "format name")
            if manifest["version"] > FORMAT_VERSION:
                raise ModelFileError(
                    f"{path} was saved by a newer pgm-pages, in format {manifest['version']}; "
                    f"this one reads up to format {FORMAT_VERSION}: upgrade pgm-pages"
                )
            yield archive, manifest
    except ModelFileError:
        raise
    except Exception as error:
        # zipfile, json and NumPy each report a damaged file in several ways of their own.
        raise ModelFileError(
            f"{path} is not a pgm-pages model, or it is truncated or damaged ({error})"
        ) from error


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, int | float):
        return value
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, list):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), arrays)}
    if isinstance(value, Mapping):
        return {"pairs": _encode([list(pair) for pair in value.items()], arrays)}
    for name, part in _PARTS.items():
        if type(value) is part:
            fields = {f.name: getattr(value, f.name) for f in dataclasses.fields(value)}
            return {"part": name, "fields": _encode(fields, arrays)}
    raise ModelFileError(f"cannot save {value!r}: names and settings must be text or numbers")


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    match value:
        case list():
            return [
                _decode(item, archive) if isinstance(item, list | dict) else item for item in value
            ]
        case {"array": number}:
            return _read_array(archive, f"{number}.npy")
        case {"tuple": items}:
            return tuple(_decode(items, archive))
        case {"pairs": pairs}:
            return dict(_decode(pairs, archive))
        case {"part": name, "fields": fields}:
            return _PARTS[name](**_decode(fields, archive))
    raise ValueError("unknown entry in the manifest")


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        # NumPy allocates whatever the header claims before it reads a byte.
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        size = member.tell() + math.prod(shape) * dtype.itemsize
        require(size == archive.getinfo(name).file_size, "array size")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)
