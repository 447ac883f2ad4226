"""An OpenAI-compatible embeddings endpoint, such as Ollama's."""

import os
from collections.abc import Sequence

import httpx
import msgspec
import numpy as np

from memtend.model.errors import ProviderError
from memtend.text.embedders.protocol import Vectors, unit_rows
from memtend.text.masking import masked_for_provider
from memtend.text.secrets import ScanError

_BATCH_TEXTS = 64
_CHARACTERS = 8_000  # of each text; within the 8,192 tokens that hosted models take
_TIMEOUT = httpx.Timeout(120, connect=5)


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Reply(msgspec.Struct):
    data: list[_Embedding]


class EndpointEmbedder:
    def __init__(self, name: str, model: str, url: str) -> None:
        self.name = name
        self._model = model
        self._url = url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        key = os.environ.get("MEMTEND_EMBEDDER_API_KEY")
        self._client = httpx.Client(
            timeout=_TIMEOUT, headers={"Authorization": f"Bearer {key}"} if key else {}
        )

    def embed(self, texts: Sequence[str]) -> Vectors:
        try:
            masked = [text[:_CHARACTERS] for text in masked_for_provider(list(texts))]
            starts = range(0, len(masked), _BATCH_TEXTS)
            return np.concatenate([self._request(masked[start : start + _BATCH_TEXTS]) for start in starts])
        except ScanError as error:
            cause = f"the text could not be searched for secrets ({error})"
        except httpx.HTTPStatusError as error:
            cause = f"the endpoint answered {error.response.status_code} {error.response.reason_phrase}"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = f"the endpoint cannot be reached ({error})"
        except (msgspec.DecodeError, ValueError) as error:
            cause = f"the endpoint's answer is unusable ({error})"
        raise ProviderError(f"Cannot embed with {self._model}: {cause}.")

    def _request(self, texts: list[str]) -> Vectors:
        response = self._client.post(self._url, json={"model": self._model, "input": texts})
        found = msgspec.json.decode(response.raise_for_status().content, type=_Reply).data
        if len(found) != len(texts):
            raise ValueError(f"{len(found)} vectors for {len(texts)} texts")
        return unit_rows([item.embedding for item in sorted(found, key=lambda item: item.index)])
