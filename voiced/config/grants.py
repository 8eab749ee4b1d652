"""What a session can be given of the user's, or not."""

from typing import Literal, get_args

Grant = Literal[
    "commands", "servers", "lists", "context_files", "profiles", "weather", "reply_cache"
]
ALL_GRANTS: tuple[Grant, ...] = get_args(Grant)
