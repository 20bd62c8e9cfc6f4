"""Model files: a zip of one JSON manifest and NumPy arrays, with nothing executable in it.

A model is saved as a tree of JSON values, arrays and objects of classes marked `@storable`.
The names given to `@storable` and those objects' field names are the file format. A part whose
fields or meaning change takes a new name, and a `@migration` reads the old one. Reading a file
imports nothing: it can name only classes that the program has already defined.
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
_READERS: dict[str, Callable[..., Any]] = {}
_NAMES: dict[type, str] = {}
_Class = TypeVar("_Class", bound=type)
_Function = TypeVar("_Function", bound=Callable[..., Any])


def storable(name: str) -> Callable[[_Class], _Class]:
    """Let a class be part of a model file, under a name that must never change.

    A dataclass is saved as its fields, and its `__post_init__` should `require` consistent shapes:
    compiled loops do not check bounds. A class with `from_attributes` is saved as its attributes.
    """

    def register(part: _Class) -> _Class:
        _READERS[name], _NAMES[part] = getattr(part, "from_attributes", part), name
        return part

    return register


def migration(name: str) -> Callable[[_Function], _Function]:
    """Read a part of an earlier format: the function gets its fields, and returns today's part."""

    def register(function: _Function) -> _Function:
        _READERS[name] = function
        return function

    return register


def require(condition: object, what: str) -> None:
    """Reject a model part whose fields do not fit together."""
    if not condition:
        raise ValueError(f"inconsistent {what}")


def save(path: PathLike, kind: str, state: Mapping[str, Any]) -> None:
    """Write a model atomically. The same model always gives the same bytes."""
    encoder = _Encoder()
    manifest = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "kind": kind,
        "state": encoder.encode(state),
    }
    with writing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(_MANIFEST, "w", force_zip64=True) as member:
            member.write(json.dumps(manifest).encode())
        for number, array in enumerate(encoder.arrays):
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
            yield manifest["kind"], lambda: _Decoder(archive).decode(manifest["state"])
    except ModelFileError:
        raise
    except Exception as error:
        # zipfile, json and NumPy each report a damaged file in several ways of their own.
        raise ModelFileError(
            f"{path} is not a pgm-pages model, or it is truncated or damaged ({error})"
        ) from error


class _Encoder:
    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self.parts: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, np.ndarray) and value.dtype != object:
            if value.dtype.kind == "f" and np.isnan(value).any():
                raise ModelFileError("cannot save an array that holds NaN")
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, set | frozenset):
            return {"set": self.encode(sorted(value, key=repr))}
        if isinstance(value, Mapping):
            return {"pairs": self.encode([list(pair) for pair in value.items()])}
        if type(value) not in _NAMES:
            raise ModelFileError(
                f"cannot save a {type(value).__name__} without pickle: a model file holds only "
                "text, numbers, NumPy arrays, and lists, tuples, sets and dicts of those"
            )
        return {"shared": self.parts[id(value)]} if id(value) in self.parts else self._part(value)

    def _part(self, part: Any) -> Any:
        name, fields = _NAMES[type(part)], []
        plain = hasattr(part, "from_attributes")
        for field in list(vars(part)) if plain else [f.name for f in dataclasses.fields(part)]:
            try:
                fields.append([field, self.encode(getattr(part, field))])
            except ModelFileError as error:
                where = f" (in `{field}` of {type(part).__name__})" if plain else ""
                raise ModelFileError(f"{error}{where}") from None
        self.parts[id(part)] = len(self.parts)
        return {"part": name, "fields": {"pairs": fields}}


class _Decoder:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.parts: list[Any] = []

    def decode(self, value: Any) -> Any:
        match value:
            case list():
                return [self.decode(v) if isinstance(v, list | dict) else v for v in value]
            case {"array": number}:
                return _read_array(self.archive, f"{number}.npy")
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"set": items}:
                return set(self.decode(items))
            case {"pairs": pairs}:
                return dict(self.decode(pairs))
            case {"shared": number}:
                return self.parts[number]
            case {"part": name, "fields": fields} if name in _READERS:
                part = _READERS[name](**self.decode(fields))
                self.parts.append(part)
                return part
            case {"part": str(name)} if name.startswith("class "):
                raise ModelFileError(
                    f"this model has a source of the {name}: define or import that, then load it"
                )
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
