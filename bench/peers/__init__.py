"""The tools that memtend is measured beside. Each has an environment of its own, and a script here."""

import subprocess
import sys
from pathlib import Path

TOOLS = Path(__file__).parents[2] / ".tools"
PINS = {
    "semhash": ("torch==2.13.0", "sentence-transformers==6.3.0", "semhash==0.5.0"),
    "chroma": ("chromadb==1.5.9",),
    "mem0": ("mem0ai==2.2.1", "qdrant-client==1.21.0"),
    "sleepsweet": ("sleepsweet==0.3.1",),
}
NO_TELEMETRY = {
    "ANONYMIZED_TELEMETRY": "False",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MEM0_TELEMETRY": "False",
}


def program(peer, name="python"):
    """A program of the peer's environment, which is installed if need be."""
    folder = TOOLS / "peers" / peer
    stamp, pins = folder / "pins.txt", "\n".join(PINS[peer])
    if not stamp.exists() or stamp.read_text() != pins:
        print(f"Installing {', '.join(PINS[peer])}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin" / "python", "-m", "pip", "install", "-q", *PINS[peer]], check=True)
        stamp.write_text(pins)
    return folder / "bin" / name


def script(peer, *arguments):
    """The command that runs a peer's script. Its last line of output is JSON."""
    return [program(peer), Path(__file__).with_name(f"run_{peer}.py"), *arguments]
