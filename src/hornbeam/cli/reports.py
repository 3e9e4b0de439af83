"""Results as JSON."""

import json
from typing import Any


def json_text(result: Any) -> str:
    """msgspec knows dataclasses and dates, and gives null for infinity; json escapes all codes."""
    import msgspec

    return json.dumps(json.loads(msgspec.json.encode(result)), indent=1)
