"""From a model's name to its embedder."""

import copy
from contextlib import suppress
from pathlib import Path
from threading import Thread

from memtend.model.errors import ProviderError
from memtend.model.settings import EmbedderSettings
from memtend.text.embedders.files import downloaded
from memtend.text.embedders.protocol import Embedder

ENDPOINT_PREFIX = "endpoint:"


def model_name(model: str, url: str | None = None) -> str:
    """The name that a model's vectors are kept under: a hub name, a folder's path or `endpoint:NAME`."""
    if url:
        return ENDPOINT_PREFIX + model.removeprefix(ENDPOINT_PREFIX)
    is_path = model.startswith((".", "~")) or Path(model).is_absolute()
    return str(Path(model).expanduser().resolve()) if is_path else model


def load_embedder(model: str, url: str | None = None) -> Embedder:
    """Nothing is loaded or contacted until the first text."""
    name = model_name(model, url)
    if url:
        from memtend.text.embedders.endpoint import EndpointEmbedder

        return EndpointEmbedder(name, name.removeprefix(ENDPOINT_PREFIX), url)
    from memtend.text.embedders.onnx import OnnxEmbedder

    return OnnxEmbedder(name)


def preload_embedder(settings: EmbedderSettings) -> Embedder:
    """Give the default embedder. If its model is on this machine, another thread starts to load it."""
    embedder = load_embedder(settings.model, settings.url)

    def load() -> None:
        with suppress(ProviderError):  # the first real text meets it again
            if Path(embedder.name).is_absolute() or downloaded(embedder.name):
                embedder.embed(["."])

    if not settings.url:
        Thread(target=load).start()
    return embedder


class Embedders:
    """The embedders of a store's models. An endpoint's address comes from settings, never from a store."""

    def __init__(self, settings: EmbedderSettings, *given: Embedder) -> None:
        self._download = True
        self._url = settings.url
        self._loaded = {embedder.name: embedder for embedder in given}
        self.default = given[0].name if given else model_name(settings.model, settings.url)

    def __getitem__(self, name: str) -> Embedder:
        if name not in self._loaded:
            is_remote = name.startswith(ENDPOINT_PREFIX)
            if is_remote and not self._url:
                raise ProviderError(f"The model {name} needs the setting embedder.url.")
            if not (self._download or is_remote or Path(name).is_absolute() or downloaded(name)):
                raise ProviderError(
                    f"The model {name} has not been downloaded; `memtend reembed` fetches it."
                )
            self._loaded[name] = load_embedder(name, self._url if is_remote else None)
        return self._loaded[name]

    def add(self, embedder: Embedder) -> None:
        self._loaded[embedder.name] = embedder

    def offline(self) -> "Embedders":
        """The same, for work that must not start a download."""
        offline = copy.copy(self)
        offline._download = False
        return offline
