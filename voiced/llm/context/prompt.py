"""The prompt, which only ever grows at its end: prefix, summary, exchanges, the new message."""

import functools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from voiced import documents
from voiced.config.sections.llm import SYSTEM_PROMPT, SYSTEM_PROMPT_WITH_TOOLS, LlmSettings
from voiced.errors import UsageError
from voiced.llm.context.history import ChatHistory, Exchange
from voiced.llm.providers.backend import Prompt, PromptMessage
from voiced.text import encodable

STUB = "."  # a placeholder for the next message, so that a prefill reaches that very spot
IMAGE_MARK = "\0image\0"
NO_INSTRUCTIONS = "[The earlier instructions in brackets no longer apply.]\n"
_AFTER_NOTES = "What is your next question?"
_TEMPLATE_MARK = re.compile(
    r"<(?=[|｜]|(start|end)_of_\w+>|/?(s|bos|eos|tool_call|tool_response)>|</?SYS>>)"
    r"|\[(?=/?(INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_\w+)\])"
)
LARGEST_FILE = 4 << 20
SKILL_TOOLS = "voiced_"  # how the names of the built-in skills' tools begin


@dataclass(frozen=True)
class Prefix:
    """What every request begins with: the system prompt and context files by name, and tools."""

    parts: tuple[tuple[str, str], ...]
    tools: tuple[str, ...] = ()  # each schema as JSON

    @classmethod
    def read(cls, settings: LlmSettings, tools: tuple[str, ...] = ()) -> Prefix:
        files = ((str(file), _document(file)) for file in settings.context_files)
        return cls((("", ""), *files)).changed(settings, tools)

    def changed(self, settings: LlmSettings, tools: tuple[str, ...]) -> Prefix:
        """With another system prompt and other tools, and the same context files."""
        parts = (("llm.system_prompt", settings.system_prompt.strip()), *self.parts[1:])
        return Prefix(parts, tuple(_escaped(encodable(schema)) for schema in tools))

    @property
    def text(self) -> str:
        texts = [text for _, text in self.parts]
        if self.tools and texts[:1] == [SYSTEM_PROMPT]:
            texts[0] = SYSTEM_PROMPT_WITH_TOOLS
        return "\n\n".join(filter(None, texts))

    @functools.cached_property
    def size(self) -> int:
        """In bytes."""
        return len(encodable("".join((self.text, *self.tools))).encode())

    @functools.cached_property
    def without_tools(self) -> Prefix:
        return replace(self, tools=())

    @functools.cached_property
    def without_skills(self) -> Prefix:
        """With only the tools that the user has set up."""
        names = {schema: json.loads(schema)["function"]["name"] for schema in self.tools}
        own = (schema for schema, name in names.items() if not name.startswith(SKILL_TOOLS))
        return replace(self, tools=tuple(own))


def render(
    prefix: Prefix, history: ChatHistory, asked: Exchange | None = None, *, slot: int = 0
) -> Prompt:
    """`asked` is the exchange under way, which has no reply yet."""
    messages = [PromptMessage("system", prefix.text, prefix.tools, slot)]
    if history.summary:  # not a second system message, which templates hoist or refuse
        notes = f"Notes on our conversation so far:\n{history.summary}"
        messages.append(PromptMessage("user", _escaped(notes.strip())))
        messages.append(PromptMessage("assistant", "I will keep that in mind."))
    in_force = ""
    by_skills: list[Exchange] = []
    for exchange in history.exchanges:
        if exchange.by_skill:
            by_skills.append(exchange)
            continue
        if exchange.reply.strip() == _AFTER_NOTES and not exchange.rounds:
            continue  # shown that it answered a question so, a small model would go on doing it
        messages += [*_skill_notes(by_skills), *_up_to_reply(exchange, in_force)]
        by_skills.clear()
        if exchange.reply or exchange.interrupted or exchange.rounds:  # else it was not answered
            messages.append(_reply(exchange))
        in_force = exchange.instructions
    messages += _skill_notes(by_skills)
    return _joined([*messages, *_up_to_reply(asked or Exchange(STUB), in_force)])


def as_json(schemas: Iterable[object]) -> tuple[str, ...]:
    return tuple(json.dumps(schema, ensure_ascii=False) for schema in schemas)


def check_context_files(settings: LlmSettings) -> None:
    """Raise the UsageError that opening a chat would raise for an unusable context file."""
    Prefix.read(settings)


def flatten(prompt: Prompt) -> str:
    """The prompt as one text, with marks about as long as a chat template's."""
    return "".join(_mark(message) + message.content + _tail(message) for message in prompt)


def start_of(prompt: Prompt, length: int) -> Prompt:
    """A well-formed prompt that agrees with the first `length` characters of `flatten(prompt)`."""
    for index, message in enumerate(prompt):
        length -= len(_mark(message))
        size = len(message.content) + len(_tail(message))
        if length < size and not (message.calls or message.result_of):  # those stay together
            cut = (*prompt[:index], _cut(message, max(length, 1)))
            return cut if message.role == "user" else (*cut, PromptMessage("user", STUB))
        length -= size
    return prompt


def _up_to_reply(exchange: Exchange, in_force: str) -> Iterator[PromptMessage]:
    """The user's message and the tool rounds.

    Instructions are stated wherever they change, so they survive the loss of older turns.
    """
    change = ""
    if (instructions := exchange.instructions) != in_force:
        also = ", in place of earlier ones in brackets" if in_force else ""
        stated = f"[Instructions from now on{also}: {instructions}]\n"
        change = stated if instructions else NO_INSTRUCTIONS
    yield PromptMessage("user", _escaped(change + exchange.user.strip()), images=exchange.images)
    for round_ in exchange.rounds:
        calls = tuple(replace(call, arguments=_escaped(call.arguments)) for call in round_.calls)
        yield PromptMessage("assistant", _escaped(round_.text.strip()), calls=calls)
        for call, result in zip(calls, round_.results, strict=True):
            yield PromptMessage("tool", _escaped(result), result_of=call)


def _reply(exchange: Exchange) -> PromptMessage:
    """An interrupted reply becomes a note from the user: a small model would copy its form."""
    said = exchange.reply.strip()
    if not exchange.interrupted:
        return PromptMessage("assistant", _escaped(said) or "...")  # some servers refuse empty text
    after = f" after: {_escaped(said)}" if said else ""
    return PromptMessage("user", f"[I interrupted you{after}]")


def _skill_notes(exchanges: Iterable[Exchange]) -> list[PromptMessage]:
    """Skill turns as one message from the user, and an answer that does no harm if copied.

    Given them as its own replies, a small model says "Reminder set" to whatever comes next. Given
    them in one message with the question, it overlooks that, and repeats its last reply.
    """
    notes = "\n".join(
        f'Earlier I said "{each.user}", and a built-in command answered "{each.reply}"'
        for each in exchanges
        if each.is_in_prompt
    )
    answer = PromptMessage("assistant", _AFTER_NOTES)
    return [PromptMessage("user", _escaped(notes)), answer] if notes else []


def _joined(messages: list[PromptMessage]) -> Prompt:
    """Some templates refuse a user's message after another, or after a tool's."""
    joined = messages[:1]
    for message in messages[1:]:
        if message.role == "user" and joined[-1].role in ("user", "tool"):
            if joined[-1].result_of or message.images or joined[-1].images:  # images must not move
                joined.append(PromptMessage("assistant", "..."))
            else:
                message = replace(message, content=f"{joined.pop().content}\n{message.content}")
        joined.append(message)
    return tuple(joined)


def _cut(message: PromptMessage, length: int) -> PromptMessage:
    """The start of a message. Its text is cut anywhere, and its tools between two schemas."""
    tools = []
    left = length - len(message.content)
    for schema in message.tools:
        if left > 0:
            tools.append(schema)
        left -= len(schema)
    return replace(message, content=message.content[:length], tools=tuple(tools))


def _mark(message: PromptMessage) -> str:
    images = "".join(f"{IMAGE_MARK}{hash(image):x}" for image in message.images)
    return f"\0{message.role:<16}\0{images}"


def _tail(message: PromptMessage) -> str:
    calls = (f"\0{call.name:<48}\0{call.arguments}" for call in message.calls)
    return "".join((*message.tools, *calls))


def _escaped(text: str) -> str:
    """Break up marks such as `<|im_end|>`, which servers would take for the template's own."""
    return _TEMPLATE_MARK.sub(r"\g<0> ", text)


def _document(file: Path) -> str:
    lines = map(str.rstrip, _text_of(file).replace("\xa0", " ").strip().split("\n"))
    return _escaped("\n".join([f"# {encodable(file.name)}", "", *lines]))


def _text_of(file: Path) -> str:
    try:
        if not file.is_file():
            problem = "is not a file"
        elif _is_pdf(file):
            return _pdf_text(file, (file.stat().st_mtime_ns, file.stat().st_size))
        elif file.stat().st_size > LARGEST_FILE:
            problem = f"is larger than {LARGEST_FILE >> 20} MB"
        elif "\0" in (text := file.read_text(encoding="utf-8-sig")):
            problem = "has zero bytes in it, so it is not UTF-8 text"
        else:
            return text
    except UnicodeDecodeError:
        problem = "is not UTF-8 text"
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
    raise UsageError(f"{file} {problem}; correct it or take it out of llm.context_files.")


def _is_pdf(file: Path) -> bool:
    with file.open("rb") as stream:
        return documents.is_pdf(stream.read(1024))


@functools.lru_cache(maxsize=16)
def _pdf_text(file: Path, _version: tuple[int, int]) -> str:
    """Cached, because it can take seconds and every session reads its context files."""
    with file.open("rb") as stream:
        return documents.pdf_text(stream.read(documents.LARGEST_PDF + 1), str(file))
