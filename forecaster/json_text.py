"""JSON as the product writes it. Times in UTC end in Z, and NaN is null."""

from typing import Any

import msgspec


def _plain(value: Any) -> object:
    """Of NumPy's arrays and numbers, and of subclasses of str."""
    return str.__str__(value) if isinstance(value, str) else value.tolist()


_ENCODER = msgspec.json.Encoder(enc_hook=_plain)


def json_text(value: object) -> str:
    return _ENCODER.encode(value).decode()
