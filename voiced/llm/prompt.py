"""The prompt, which only ever grows at its end: head, summary, exchanges, the new message."""

from dataclasses import dataclass
from pathlib import Path

from voiced.config.llm import LlmSettings
from voiced.errors import UsageError
from voiced.llm.backend import Message, Prompt
from voiced.llm.history import Conversation

STUB = "."  # stands where the next message will, so that the server reads up to that very spot
INTERRUPTED = "[interrupted]"
LARGEST_FILE = 4 << 20


@dataclass(frozen=True)
class Head:
    """The part that is the same in every request, as named pieces of text."""

    parts: tuple[tuple[str, str], ...]

    @classmethod
    def read(cls, settings: LlmSettings) -> "Head":
        files = ((str(file), _document(file)) for file in settings.context_files)
        return cls((("llm.system_prompt", settings.system_prompt.strip()), *files))

    @property
    def text(self) -> str:
        return "\n\n".join(text for _, text in self.parts if text)


def render(head: Head, conversation: Conversation, text: str = STUB) -> Prompt:
    messages = [Message("system", head.text)]
    if conversation.summary:  # not a second system message, which templates hoist or refuse
        messages.append(_user(f"Notes on our conversation so far:\n{conversation.summary}"))
        messages.append(Message("assistant", "I will keep that in mind."))
    for exchange in conversation.exchanges:
        said = f"{exchange.reply} {INTERRUPTED}" if exchange.interrupted else exchange.reply
        messages += [_user(exchange.user), Message("assistant", said.strip())]
    return (*messages, _user(text))


def flatten(prompt: Prompt) -> str:
    """The prompt as one text, with marks about as long as a chat template's."""
    return "".join(_mark(message) + message.content for message in prompt)


def start_of(prompt: Prompt, length: int) -> Prompt:
    """A well-formed prompt that agrees with the first `length` characters of `flatten(prompt)`."""
    for index, message in enumerate(prompt):
        length -= len(_mark(message))
        if length < len(message.content):
            cut = (*prompt[:index], Message(message.role, message.content[: max(length, 1)]))
            return cut if message.role == "user" else (*cut, Message("user", STUB))
        length -= len(message.content)
    return prompt


def _mark(message: Message) -> str:
    return f"\0{message.role:<16}\0"


def _user(text: str) -> Message:
    return Message("user", _inert(text.strip()))


def _inert(text: str) -> str:
    """Servers would take `<|im_end|>` and its kin in a message for the template's own."""
    return text.replace("<|", "< |")


def _document(file: Path) -> str:
    try:
        if not file.is_file():
            problem = "is not a file"
        elif file.stat().st_size > LARGEST_FILE:
            problem = f"is larger than {LARGEST_FILE >> 20} MB"
        elif "\0" in (text := file.read_text(encoding="utf-8-sig")):
            problem = "is not UTF-8 text"
        else:
            return f"# {file.name}\n\n{_inert(text.strip())}"
    except UnicodeDecodeError:
        problem = "is not UTF-8 text"
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
    raise UsageError(f"{file} {problem}; correct it or take it out of llm.context_files.")
