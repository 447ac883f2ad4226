"""An OpenAI-compatible embeddings endpoint, such as Ollama's."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx
import msgspec
import numpy as np

from memtend.model.errors import ProviderError
from memtend.text.embedders.protocol import Vectors, unit_rows
from memtend.text.masking import masked_for_provider
from memtend.text.secrets import ScanError

_BATCH_TEXTS = 64
_CHARACTERS = 8_000  # of each text; one that is still too many tokens is halved until it is taken
_FEWEST_CHARACTERS = 100
_BUSY, _REFUSED = (429, 502, 503, 504), (400, 413, 422)
_TOO_LONG = re.compile(r"(?i)tokens|length|too (?:long|large)")
_TRIES = 7
_PATIENCE, _PATIENCE_FOR_ONE = 300, 5  # seconds of pauses for a request; a recall waits for its one text
_TIMEOUT = httpx.Timeout(120, connect=5)


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Reply(msgspec.Struct):
    data: list[_Embedding]


class EndpointEmbedder:
    def __init__(self, name: str, model: str, url: str) -> None:
        self.name = name
        self.dimensions: int | None = None  # asks for shorter vectors than the model's own
        self._model, self._batch_texts = model, _BATCH_TEXTS
        self._url = url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        key = os.environ.get("MEMTEND_EMBEDDER_API_KEY")
        self._client = httpx.Client(
            timeout=_TIMEOUT, headers={"Authorization": f"Bearer {key}"} if key else {}
        )

    def embed(self, texts: Sequence[str]) -> Vectors:
        return unit_rows(self.unscaled(texts, _PATIENCE if texts[1:] else _PATIENCE_FOR_ONE))

    def unscaled(self, texts: Sequence[str], patience: float = _PATIENCE) -> Vectors:
        try:
            masked = [text[:_CHARACTERS] for text in masked_for_provider(list(texts))]
            rows: list[list[float]] = []
            while batch := masked[len(rows) : len(rows) + self._batch_texts]:
                rows += self._vectors(batch, patience)
            unit_rows(rows)  # refuses unusable ones
            return np.asarray(rows, np.float32)
        except ScanError as error:
            cause = f"the text could not be searched for secrets ({error})"
        except httpx.HTTPStatusError as error:
            cause = f"the endpoint answered {error.response.status_code} {error.response.reason_phrase}"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = f"the endpoint cannot be reached ({error})"
        except (msgspec.DecodeError, ValueError) as error:
            cause = f"the endpoint's answer is unusable ({error})"
        raise ProviderError(f"Cannot embed with {self._model}: {cause}.")

    def _vectors(self, texts: list[str], patience: float) -> list[list[float]]:
        """Servers differ in how much they take at once, and tell only by refusing more."""
        response = self._request(texts, patience)
        if response.status_code in _REFUSED:
            is_too_long = _TOO_LONG.search(response.text)
            if half := len(texts) // 2:
                self._batch_texts = self._batch_texts if is_too_long else min(self._batch_texts, half)
                return self._vectors(texts[:half], patience) + self._vectors(texts[half:], patience)
            if (is_too_long or response.status_code == 413) and len(texts[0]) > _FEWEST_CHARACTERS:
                return self._vectors([texts[0][: len(texts[0]) // 2]], patience)
        found = msgspec.json.decode(response.raise_for_status().content, type=_Reply).data
        if len(found) != len(texts):
            raise ValueError(f"{len(found)} vectors for {len(texts)} texts")
        return [item.embedding for item in sorted(found, key=lambda item: item.index)]

    def _request(self, texts: list[str], patience: float) -> httpx.Response:
        asked = {"model": self._model, "input": texts, "dimensions": self.dimensions}
        for attempt in range(1, _TRIES + 1):
            response = self._client.post(self._url, json={k: v for k, v in asked.items() if v is not None})
            pause = _pause(response.headers.get("Retry-After", ""), default=2**attempt / 2)
            if response.status_code not in _BUSY or attempt == _TRIES or (patience := patience - pause) < 0:
                break
            time.sleep(pause)
        return response


def _pause(retry_after: str, default: float) -> float:
    """The header is a number of seconds or a date."""
    with suppress(ValueError):
        return max(0, float(retry_after))
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return default
