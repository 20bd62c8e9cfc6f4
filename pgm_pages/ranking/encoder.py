"""Sentence embeddings from an ONNX model, in a folder or on the Hugging Face hub."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from pgm_pages._base.arrays import Floats
from pgm_pages.errors import SettingError

MAX_TOKENS = 256
_BATCH = 16
# Far more letters than `MAX_TOKENS` tokens have: the rest of a book is not worth tokenizing.
_MAX_LETTERS = 32 * MAX_TOKENS
_WEIGHTS = ("onnx/model.onnx", "model.onnx")


class Encoder:
    """A text's vector is the mean of its tokens' vectors, unless the model pools them itself."""

    def __init__(self, name: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Padding, Tokenizer, Truncation
        except ImportError as error:
            raise SettingError(
                "embeddings need an extra: pip install 'pgm-pages[embeddings]'"
            ) from error
        weights, tokens = _in_folder(Path(name)) if Path(name).is_dir() else _from_hub(name)
        try:
            self._session = onnxruntime.InferenceSession(
                weights, providers=["CPUExecutionProvider"]
            )
            tokenizer = Tokenizer.from_file(tokens)
            tokenizer.padding, tokenizer.truncation = Padding(), Truncation(MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
        except Exception as error:  # Neither library's errors have a narrower base.
            raise SettingError(f"cannot load the embedding model {name}: {error}") from error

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


@lru_cache(maxsize=2)
def encoder(name: str) -> Encoder:
    return Encoder(name)


def unit(vectors: Floats) -> Floats:
    """Scale each vector to length 1. Zeros stay zeros."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))


def _in_folder(folder: Path) -> tuple[str, str]:
    weights = [folder / name for name in _WEIGHTS if (folder / name).is_file()]
    if not weights or not (folder / "tokenizer.json").is_file():
        raise SettingError(f"{folder} needs tokenizer.json, and {' or '.join(_WEIGHTS)}")
    return str(weights[0]), str(folder / "tokenizer.json")


def _from_hub(name: str) -> tuple[str, str]:
    from huggingface_hub import hf_hub_download

    repositories = [name]
    if name.startswith("sentence-transformers/"):
        # The same weights, as converted to ONNX for Hugging Face's Transformers.js.
        repositories.append(name.replace("sentence-transformers/", "Xenova/"))
    failures = []
    for offline in (True, False):
        for repository in repositories:
            try:
                weights, tokens = (
                    hf_hub_download(repository, file, local_files_only=offline)
                    for file in (_WEIGHTS[0], "tokenizer.json")
                )
            except (OSError, ValueError) as error:
                failures.append(error)
            else:
                return weights, tokens
    raise SettingError(
        f"{name} is neither a folder nor a model with {_WEIGHTS[0]} that could be fetched from "
        f"the Hugging Face hub ({failures[len(repositories)]})"
    )
