"""Turning texts into vectors."""

from memtend.text.embedders.choice import Embedders, load_embedder, model_name
from memtend.text.embedders.protocol import Embedder

__all__ = ["Embedder", "Embedders", "load_embedder", "model_name"]
