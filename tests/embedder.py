"""An embedder for tests: quick, the same every time, and able to fail."""

import re
import zlib

import numpy as np

from memtend.model.errors import ProviderError


class WordEmbedder:
    """Texts are as near as the words that they share. Another name gives other vectors."""

    def __init__(self, name="words", width=64):
        self.name = name
        self.width = width
        self.down = False

    def embed(self, texts):
        if self.down:
            raise ProviderError("The embedder is down.")
        vectors = np.array([sum(map(self._word, re.findall(r"\w+", text.lower()) or [""])) for text in texts])
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)

    def _word(self, word):
        return np.random.default_rng(zlib.crc32(f"{self.name} {word}".encode())).standard_normal(self.width)
