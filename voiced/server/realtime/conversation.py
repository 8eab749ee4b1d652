"""Keeps the session's history in step with the items that a client adds, cuts and deletes."""

import asyncio
import secrets
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from voiced.llm.context.history import Exchange
from voiced.llm.context.prompt import STUB
from voiced.llm.providers.backend import RawToolCall
from voiced.request import Request
from voiced.server.realtime import revisions
from voiced.server.realtime.client_events import CreateItem, FunctionCall, FunctionOutput, Message
from voiced.server.realtime.items import MAX_ITEMS, Entry, Item, Items, new_item
from voiced.server.realtime.wire import EventError, Send, new_id, unsupported
from voiced.session.steering.router import NO_RESULT_YET
from voiced.session.steering.steering import Steering

_ASKING = ("user", "system")


@dataclass(frozen=True)
class Question:
    """A message that no response has been asked for. `request` is None for a mere "stop"."""

    entry: Entry
    request: Request | None
    is_for_model: bool = False  # no skill may take it


class Conversation:
    """Only the last question waits for a response. An earlier one goes into the history alone."""

    def __init__(self, send: Send, steering: Steering) -> None:
        self.items = Items(send)
        self.question: Question | None = None
        self._send = send
        self._steering = steering
        self._storing: asyncio.Future[float] | None = None
        self._stored: deque[float] = deque(maxlen=MAX_ITEMS)

    def ask(self, question: Question) -> None:
        if question.request or not (self.question and self.question.request):
            self.pass_over_question()
            self.question = question

    def take_question(self) -> Question | None:
        question, self.question = self.question, None
        last = self.items.last
        is_last = question and last and last.entry is question.entry
        return question if question and (question.request or is_last) else None

    def pass_over_question(self) -> None:
        if (question := self.take_question()) and question.request:
            self._store(question.entry, Exchange(question.request.text))

    async def create(self, event: CreateItem) -> None:
        new = event.item
        if event.previous_item_id not in (None, self.items.last_id or "root"):
            raise unsupported("previous_item_id", "items can only be added at the end")
        if new.id and new.id in self.items:
            raise EventError(f"There is an item {new.id!r} already.", "invalid_value", "item.id")
        if isinstance(new, FunctionOutput):
            item = await self._create_output(new)
        elif isinstance(new, FunctionCall):
            item = await self._create_call(new)
        else:
            item = await self._create_message(new)
        self.items.add(item)
        self.items.finish(item)

    async def truncate(self, item: Item, end_ms: int) -> None:
        part = item.fields["content"][0]
        item.audio_s = min(item.audio_s, end_ms / 1000)
        heard = [caption for caption in item.captions if caption[0] <= item.audio_s]
        if len(heard) < len(item.captions):
            item.captions = heard
            item.text = part["transcript"] = "".join(words for _, words in heard).strip()
        messages = [each for each in self.items.of(item.entry) if each.kind == "assistant"]
        if item is messages[-1]:
            await self._revise(item.entry, partial(revisions.as_heard, item.text))
        self._send(
            "conversation.item.truncated", item_id=item.id, content_index=0, audio_end_ms=end_ms
        )

    async def delete(self, item: Item) -> None:
        self.items.remove(item)
        entry = item.entry
        rest = self.items.of(entry)
        if self.question and self.question.entry is entry:
            self.question = None
        if not rest:
            await self._revise(entry, lambda _: None)
        elif item.kind in _ASKING:
            text = " ".join(each.text for each in rest if each.kind in _ASKING)
            await self._revise(entry, partial(revisions.with_question, text or STUB))
        elif item.kind == "assistant":
            await self._revise(entry, partial(revisions.without_text, item.text))
        else:
            result = None if item.kind == "function_call" else NO_RESULT_YET
            await self._revise(entry, partial(revisions.with_result, item.model_call_id, result))
        self._send("conversation.item.deleted", item_id=item.id)

    def is_new(self, exchange: Exchange) -> bool:
        """Whether no item stands for it yet. True only once."""
        is_new = exchange.at not in self._stored
        self._stored.append(exchange.at)
        return is_new

    def resumable(self) -> tuple[Entry, Exchange] | None:
        """The last exchange, if it ends in tool calls."""
        exchange = self._steering.last_exchange
        last = self.items.last
        if not (exchange and last and last.entry.at == exchange.at and exchange.rounds):
            return None
        return None if exchange.reply.strip() else (last.entry, exchange)

    async def _create_message(self, message: Message) -> Item:
        text = message.text.strip()
        if not text:
            raise EventError("The message has no text.", "invalid_value", "item.content")
        if message.role == "assistant":
            entry = self._entry_to_reply_in()
            await self._revise(entry, partial(revisions.with_reply, text))
        else:
            entry = Entry()
            is_system = message.role == "system"
            text = f"[{text}]" if is_system else text  # chat templates take one system message
            self.ask(Question(entry, Request("text", text), is_for_model=is_system))
        kind = "output_text" if message.role == "assistant" else "input_text"
        content = [{"type": kind, "text": part.text} for part in message.content]
        item = new_item(entry, "message", message.id, role=message.role, content=content)
        item.text = text
        return item

    async def _create_call(self, call: FunctionCall) -> Item:
        call_id = call.call_id or new_id("call")
        if self.items.call(call_id):
            message = f"There is a call {call_id!r} already."
            raise EventError(message, "invalid_value", "item.call_id")
        last = self.items.last
        follows_reply = last and last.kind == "assistant" and last.entry.at and not self.question
        entry = last.entry if last and follows_reply else self._entry_to_reply_in()
        raw = RawToolCall(secrets.token_hex(5)[:9], call.name, call.arguments)
        await self._revise(entry, partial(revisions.with_call, raw))
        item = new_item(
            entry, call.type, call.id, call_id=call_id, name=call.name, arguments=call.arguments
        )
        item.model_call_id = raw.id
        return item

    async def _create_output(self, output: FunctionOutput) -> Item:
        if not (call := self.items.call(output.call_id)):
            message = f"There is no call {output.call_id!r}."
            raise EventError(message, "invalid_tool_call_id", "item.call_id")
        change = partial(revisions.with_result, call.model_call_id, output.output)
        await self._revise(call.entry, change)
        item = new_item(
            call.entry, output.type, output.id, call_id=output.call_id, output=output.output
        )
        item.model_call_id = call.model_call_id
        return item

    def _entry_to_reply_in(self) -> Entry:
        """For something that the assistant is said to have said or done."""
        question = self.question
        if question and question.request:
            self.pass_over_question()
            return question.entry
        if resumable := self.resumable():
            return resumable[0]
        self._store(entry := Entry(), Exchange(STUB))
        return entry

    def _store(self, entry: Entry, exchange: Exchange) -> None:
        def note(stored: asyncio.Future[float]) -> None:
            if not (stored.cancelled() or stored.exception()):
                entry.at = stored.result()
                self._stored.append(entry.at)

        self._storing = asyncio.ensure_future(self._steering.add(exchange))
        self._storing.add_done_callback(note)

    async def _revise(self, entry: Entry, change: Callable[[Exchange], Exchange | None]) -> None:
        if self._storing:  # it may be this entry
            await asyncio.wait([self._storing])
        if entry.at:
            await self._steering.revise(entry.at, change)
