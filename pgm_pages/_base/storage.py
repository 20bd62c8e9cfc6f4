"""Model files: a zip of one JSON manifest and NumPy arrays, with nothing executable in it.

A model is saved as a tree of JSON values, arrays and frozen dataclasses marked `@storable`.
The names given to `@storable` and those dataclasses' field names are the file format. A part whose
fields or meaning change takes a new name, and a `@migration` reads the old one.
"""

import dataclasses
import json
import math
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.errors import ModelFileError

FORMAT = "pgm-pages model"
FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 16 << 30

_MANIFEST = "model.json"
_PARTS: dict[str, Any] = {}
_Class = TypeVar("_Class", bound=type)
_Function = TypeVar("_Function", bound=Callable[..., Any])


def storable(name: str) -> Callable[[_Class], _Class]:
    """Let a dataclass be part of a model file, under a name that must never change.

    Its `__post_init__` should `require` consistent shapes: compiled loops do not check bounds.
    """

    def register(part: _Class) -> _Class:
        _PARTS[name] = part
        return part

    return register


def migration(name: str) -> Callable[[_Function], _Function]:
    """Read a part of an earlier format: the function gets its fields, and returns today's part."""

    def register(function: _Function) -> _Function:
        _PARTS[name] = function
        return function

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


@contextmanager
def opened(path: Path) -> Iterator[tuple[str, Callable[[], Any]]]:
    """The kind of model in a file, and a function that decodes it once its parts are imported.

    Whatever goes wrong inside the block is reported as damage to the file.
    """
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
            yield manifest["kind"], lambda: _decode(manifest["state"], archive)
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
        array = np.lib.format.read_array(member, allow_pickle=False)
    require(array.dtype.kind != "f" or not np.isnan(array).any(), "array, which holds NaN")
    return array
