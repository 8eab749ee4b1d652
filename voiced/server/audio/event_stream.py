"""Server-sent events."""

import json

CONTENT_TYPE = "text/event-stream"


def event(kind: str, **fields: object) -> bytes:
    return f"data: {json.dumps({'type': kind, **fields})}\n\n".encode()
