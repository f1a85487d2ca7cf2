"""What Python makes of a JSON text, with the refusals of the TRACE adapter."""

import json


def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("repeated key")
    return members


def canonical(text: bytes) -> bytes:
    value = json.loads(text.decode(), object_pairs_hook=unique)
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode()
