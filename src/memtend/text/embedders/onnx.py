"""A sentence-embedding model in ONNX, run on this machine."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from msgspec import Raw, json

from memtend.model.errors import ProviderError
from memtend.text.embedders.files import POOLING, TOKENIZER, model_files
from memtend.text.embedders.protocol import Vectors, unit_rows

_MAX_TOKENS = 256
_MAX_CHARACTERS = _MAX_TOKENS * 16  # spares tokenising what would be cut anyway
_BATCH_TOKENS = 256  # small enough to stay in the processor's cache
_TRUNCATION = {"direction": "Right", "max_length": _MAX_TOKENS, "strategy": "LongestFirst", "stride": 0}


class OnnxEmbedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._loading = threading.Lock()
        self._model: _OnnxModel | None = None

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self._loaded().embed(texts, unit_rows)

    def unscaled(self, texts: Sequence[str]) -> Vectors:
        return self._loaded().embed(texts, np.asarray)

    def _loaded(self) -> "_OnnxModel":
        with self._loading:
            self._model = self._model or _OnnxModel(self.name)
        return self._model


class _OnnxModel:
    def __init__(self, name: str) -> None:
        folder, graph = model_files(name)
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        self._name = name
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a batch to each core is quicker than all cores to one batch
        try:
            spec = json.decode((folder / TOKENIZER).read_bytes(), type=dict[str, Raw])
            tokenizer: Any = Tokenizer.from_str(
                json.encode(spec | {"padding": None, "truncation": _TRUNCATION}).decode()
            )
            # tokenizers 1.0 encodes only once compiled, and chromadb needs the older releases.
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            pooling = json.decode((folder / POOLING).read_bytes()) if (folder / POOLING).is_file() else {}
        except Exception as error:  # both libraries raise Exception itself
            raise ProviderError(f"Cannot load the model {name}: {error}") from error
        self._first_token_only = pooling.get("pooling_mode_cls_token", False)
        self._inputs = [given.name for given in self._session.get_inputs()]

    def embed(self, texts: Sequence[str], scale: Callable[[Any], Vectors]) -> Vectors:
        try:
            encoded = self._tokenizer.encode_batch([text[:_MAX_CHARACTERS] for text in texts])
            tokens = [encoding.ids for encoding in encoded]
            order = np.argsort([len(ids) for ids in tokens], kind="stable")
            batches = list(_batches([tokens[index] for index in order]))
            with ThreadPoolExecutor(os.cpu_count()) as cores:
                pooled = list((cores.map if len(batches) > 1 else map)(self._pool, batches))
            return scale(np.concatenate(pooled)[np.argsort(order)])
        except Exception as error:
            raise ProviderError(f"The model {self._name} failed: {error}") from error

    def _pool(self, batch: list[list[int]]) -> Any:
        ids = np.zeros((len(batch), len(batch[-1])), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        if states.ndim == 2:
            return states
        if self._first_token_only:
            return states[:, 0].copy()
        return (mask[:, None, :].astype(np.float32) @ states)[:, 0]


def _batches(shortest_first: list[list[int]]) -> Iterator[list[list[int]]]:
    batch: list[list[int]] = []
    for tokens in shortest_first:
        if batch and (len(batch) + 1) * len(tokens) > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(tokens)
    yield batch
