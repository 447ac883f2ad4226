"""Finding a model's files, in a folder or on the hub."""

import os
from pathlib import Path

from memtend.model.errors import ProviderError

# In order of preference: the quantised graph is a quarter of the size and about twice as fast.
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"


def model_files(name: str) -> tuple[Path, Path]:
    """Give the model's folder and its graph. The hub is contacted only if they are not here yet."""
    folder = Path(name) if Path(name).is_absolute() else download(name)
    if graph := _graph_in(folder):
        return folder, graph
    raise ProviderError(f"{name} is no ONNX embedding model: it needs {TOKENIZER} and model.onnx.")


def _graph_in(folder: Path) -> Path | None:
    graphs = (folder / name for name in _GRAPHS if (folder / name).is_file())
    return next(graphs, None) if (folder / TOKENIZER).is_file() else None


def downloaded(name: str) -> Path | None:
    """The folder of a hub model that is here already."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # The hub's own look-up imports its HTTP client, which takes a fifth of a `recall` command's time.
    from huggingface_hub.constants import HF_HUB_CACHE

    model = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    try:
        folder = model / "snapshots" / (model / "refs" / "main").read_text("ascii")
        return folder if _graph_in(folder) else None
    except (ValueError, OSError):  # not there, or a cache that cannot be read
        return None


def download(name: str) -> Path:
    if folder := downloaded(name):
        return folder
    import huggingface_hub as hub

    try:
        offered = hub.list_repo_files(name)
        graphs = [graph for graph in _GRAPHS if graph in offered]
        # The tokenizer comes last, so that its presence means a finished download.
        for file in [POOLING] * (POOLING in offered) + graphs[:1]:
            hub.hf_hub_download(name, file)
        return Path(hub.hf_hub_download(name, TOKENIZER)).parent
    except Exception as error:  # the hub's errors and its HTTP clients' share no other root
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ProviderError(
            f"Cannot download {name}: {cause}. For a model in a folder, give a path such as ./{name}."
        ) from error
