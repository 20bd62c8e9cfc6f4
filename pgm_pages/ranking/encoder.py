"""Sentence embeddings from an ONNX model, in a folder or on the Hugging Face hub."""

import warnings
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pgm_pages._base.arrays import Floats
from pgm_pages.errors import PgmPagesWarning, SettingError

MAX_TOKENS = 256
_BATCH = 16
# Far more letters than `MAX_TOKENS` tokens have: the rest of a book is not worth tokenizing.
_MAX_LETTERS = 32 * MAX_TOKENS
_WEIGHTS = ("onnx/model.onnx", "model.onnx")


class Encoder:
    """A text's vector is the mean of its tokens' vectors, unless the model pools them itself."""

    def __init__(self, name: str, *stand_ins: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Padding, Tokenizer, Truncation
        except ImportError as error:
            raise SettingError(
                "embeddings need an extra: in the clone of pgm-pages, pip install '.[embeddings]'"
            ) from error
        found = _in_folder(Path(name)) if Path(name).is_dir() else _from_hub(name, *stand_ins)
        self.name, weights, tokens = found
        """What opens this very model again: a full path, or a name with its revision."""
        try:
            self._session = onnxruntime.InferenceSession(
                weights, providers=["CPUExecutionProvider"]
            )
            tokenizer = Tokenizer.from_file(tokens)
            tokenizer.padding, tokenizer.truncation = Padding(), Truncation(MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
        except Exception as error:  # Neither library's errors have a narrower base.
            raise SettingError(f"cannot load the embedding model {name}: {error}") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.name,)

    def encode(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text, of which there is at least one."""
        # Texts of like length share a batch, so that little of it is padding.
        order = np.argsort([len(text) for text in texts], kind="stable")
        batches = np.split(order, range(_BATCH, len(order), _BATCH))
        vectors = [self._batch([texts[i][:_MAX_LETTERS] for i in batch]) for batch in batches]
        return unit(np.vstack(vectors).astype(float))[np.argsort(order)]

    def _batch(self, texts: list[str]) -> Floats:
        encodings = self._tokenizer.encode_batch(texts)
        inputs = {
            "input_ids": np.array([e.ids for e in encodings], np.int64),
            "attention_mask": np.array([e.attention_mask for e in encodings], np.int64),
            "token_type_ids": np.array([e.type_ids for e in encodings], np.int64),
        }
        wanted = [port.name for port in self._session.get_inputs()]
        if not set(wanted) <= set(inputs):
            raise SettingError(f"this is not a sentence-embedding model: its inputs are {wanted}")
        output = self._session.run(None, {name: inputs[name] for name in wanted})[0]
        if output.ndim == 2:
            return np.asarray(output)
        return np.asarray((output * inputs["attention_mask"][..., None]).sum(axis=1))


def unit(vectors: Floats) -> Floats:
    """Scale each vector to length 1. Zeros stay zeros."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))


def _in_folder(folder: Path) -> tuple[str, str, str]:
    weights = [folder / name for name in _WEIGHTS if (folder / name).is_file()]
    if not weights or not (folder / "tokenizer.json").is_file():
        raise SettingError(f"{folder} needs tokenizer.json, and {' or '.join(_WEIGHTS)}")
    return str(folder.resolve()), str(weights[0]), str(folder / "tokenizer.json")


def _from_hub(*names: str) -> tuple[str, str, str]:
    """The first of the names, each `publisher/model` or `publisher/model@revision`, to be had."""
    from huggingface_hub import hf_hub_download

    for offline, name in product((True, False), names):
        repository, _, revision = name.partition("@")
        fetch = partial(hf_hub_download, repository, local_files_only=offline)
        try:
            weights = fetch(_WEIGHTS[0], revision=revision or None)
            commit = Path(weights).parents[1].name
            tokens = fetch("tokenizer.json", revision=commit)
        except (OSError, ValueError) as error:
            cause = error
            continue
        if name != names[0]:
            message = f"{name} stands in for {names[0]}, as in the release that saved this model"
            warnings.warn(message, PgmPagesWarning, stacklevel=2)
        return f"{repository}@{commit}", weights, tokens
    raise SettingError(
        f"{names[0]} is not a folder, and its {_WEIGHTS[0]} could not be fetched from the Hugging "
        f"Face hub: name a model in ONNX, such as Xenova/all-MiniLM-L6-v2 ({cause})"
    )
