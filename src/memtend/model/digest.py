"""The one content hash behind versions, finding ids and cache keys."""

from hashlib import blake2b

import msgspec

_encode = msgspec.msgpack.Encoder(order="sorted").encode


def digest(*parts: object) -> str:
    """Hash strings, bytes, JSON values and model values to 32 hex digits."""
    return blake2b(_encode(parts), digest_size=16).hexdigest()
