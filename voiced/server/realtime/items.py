"""A conversation's items as its client sees them, and the exchange that each belongs to."""

from dataclasses import dataclass, field

from voiced.server.realtime.wire import EventError, Json, Send, new_id

# Beyond either, the oldest items can no longer be named. The history keeps them.
MAX_ITEMS = 1000
MAX_CHARACTERS = 2_000_000


@dataclass(eq=False)
class Entry:
    """Shared by the items of one exchange. `at` names it in the history, once it is there."""

    at: float | None = None


@dataclass(eq=False)
class Item:
    fields: Json
    entry: Entry
    text: str = ""  # of a message, as the model is given it
    model_call_id: str = ""  # of a call or its output; unique only within its exchange
    captions: list[tuple[float, str]] = field(default_factory=list)  # each with its end in seconds
    audio_s: float = 0.0

    @property
    def id(self) -> str:
        return str(self.fields["id"])

    @property
    def has_audio(self) -> bool:
        parts = self.fields.get("content", ())  # empty while it is being spoken
        return bool(self.audio_s) or any(part["type"] == "output_audio" for part in parts)

    @property
    def kind(self) -> str:
        """A message's role, or else the item's type."""
        return str(self.fields.get("role", self.fields["type"]))


def new_item(entry: Entry, kind: str, item_id: str | None = None, /, **fields: object) -> Item:
    named = {"id": item_id or new_id("item"), "object": "realtime.item", "type": kind}
    return Item(named | {"status": "completed"} | fields, entry)


class Items:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._items: dict[str, Item] = {}
        self._sizes: dict[str, int] = {}

    def __contains__(self, item_id: str) -> bool:
        return item_id in self._items

    @property
    def last(self) -> Item | None:
        return next(reversed(self._items.values()), None)

    @property
    def last_id(self) -> str | None:
        return next(reversed(self._items), None)

    def of(self, entry: Entry) -> list[Item]:
        return [item for item in self._items.values() if item.entry is entry]

    def get(self, item_id: str, action: str) -> Item:
        if item_id not in self._items:
            message = f"There is no item {item_id!r}."
            raise EventError(message, f"item_{action}_invalid_item_id", "item_id")
        return self._items[item_id]

    def call(self, call_id: str) -> Item | None:
        calls = (item for item in self._items.values() if item.kind == "function_call")
        return next((item for item in calls if item.fields["call_id"] == call_id), None)

    def add(self, item: Item) -> None:
        self._send("conversation.item.added", previous_item_id=self.last_id, item=item.fields)
        self._items[item.id] = item
        self._sizes[item.id] = len(str(item.fields))
        while len(self._items) > MAX_ITEMS or sum(self._sizes.values()) > MAX_CHARACTERS:
            self.remove(next(iter(self._items.values())))

    def finish(self, item: Item) -> None:
        ids = list(self._items)
        position = ids.index(item.id) if item.id in self._items else 0
        previous_id = ids[position - 1] if position else None
        self._send("conversation.item.done", previous_item_id=previous_id, item=item.fields)

    def remove(self, item: Item) -> None:
        del self._items[item.id], self._sizes[item.id]
