"""Reads a sentence as commands for lists, notes or memories, keeping the user's own words."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from voiced.skills.lists.folder import MEMORY, NOTES, Change
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Wording

_MENTION = "\x00"  # stands for the words that name the list


@dataclass(frozen=True)
class Command:
    verb: str  # add, remove, find, recall, read, more, clear, delete, create, lists or undo
    name: str = ""  # of the list, or NOTES or MEMORY
    text: str = ""  # the items, or what a note says or is about
    mention: str = ""  # the words that named the list, as in "my shopping list"


@dataclass(frozen=True)
class Context:
    """What the next sentence may refer to."""

    name: str = ""
    items: tuple[str, ...] = ()
    verb: str = ""
    read: int = 0  # how many items were read out, if more remain
    changes: tuple[Change, ...] = ()
    waiting: tuple[Command, Literal["name", "text"]] | None = None  # and what it lacks


_LONGEST_ASKED_ITEM = 3  # words


class Reader:
    def __init__(self, sentence: Sentence) -> None:
        self._patterns = patterns(sentence.language, "lists")
        self._wording = Wording(sentence.language, "lists")
        self._said = sentence.verbatim
        self.text = self._patterns["end"].sub("", self._patterns["start"].sub("", self._said))

    def plain(self) -> list[Command]:
        """For the usual wordings."""
        if not self._patterns["cue"].search(self.text):
            return []
        if self._is_negated() or self._is_reminiscence():
            return []
        return self._note("notes") or self._clauses("lists")

    def loose(self) -> list[Command]:
        """For a sentence that is known to be about lists or notes."""
        if self._is_negated() or self._is_reminiscence():
            return []
        return (
            self._note("notes")
            or self._clauses("lists", "loose_lists")
            or self._note("loose_notes")
            or self._clauses("implied_lists", "references")
        )

    def referring(self, context: Context) -> list[Command]:
        """For a sentence that needs the last reply, such as "and eggs too"."""
        if found := self._patterns.classify("steps", self.text):
            return [Command(found[0])]
        if context.name in (NOTES, MEMORY):
            return [replace(each, name=context.name) for each in self._note("note_references")]
        command = self._command(self.text, "references")
        if not command and context.verb in ("add", "remove", "find", "create"):
            found = self._patterns.classify("another", self._patterns["end"].sub("", self._said))
            if found and (found[0] == "same" or context.verb != "remove"):
                verb = context.verb.replace("create", "add") if found[0] == "same" else found[0]
                command = Command(verb, text=found[1]["text"])
        return [command] if command and self._can_be_item(command.text) else []

    def is_retraction(self) -> bool:
        return bool(self._patterns["retraction"].fullmatch(self.text))

    def is_aside(self) -> bool:
        return bool(self._patterns["aside"].match(self.text))

    def answer(self, command: Command, missing: str) -> list[Command]:
        """The command with what it lacked, unless the sentence is a request of its own."""
        if missing == "name":
            found = self._patterns["name_answer"].fullmatch(self._trimmed(self.text))
            if not found or self._patterns["request"].search(found["name"]):
                return []
            return [replace(command, name=found["name"], mention="")]
        if command.name in (NOTES, MEMORY):
            text = self._with_ending(self._patterns["end"].sub("", self._said))
            is_answer = not self._patterns["not_note"].search(self.text)
        else:
            text = self._patterns["before_item"].sub("", self._trimmed(self.text))
            # Whisper gives a rising "Milk?" the mark too, but a long one is a new question.
            is_question = self._said.endswith("?") and len(text.split()) > _LONGEST_ASKED_ITEM
            is_answer = self._can_be_item(text) and not is_question
        return [replace(command, text=text)] if is_answer and re.search(r"\w", text) else []

    def _is_reminiscence(self) -> bool:
        return bool(self._patterns["reminiscence"].match(self._said))

    def _is_negated(self) -> bool:
        return bool(self._patterns["negation"].match(self.text))

    def _can_be_item(self, text: str) -> bool:
        is_reference = self._patterns["pronoun"].fullmatch(text)
        return bool(is_reference or not self._patterns["request"].search(text))

    def _note(self, table: str) -> list[Command]:
        if not (found := self._patterns.classify(table, self.text)):
            return []
        verb, _, name = found[0].partition("_")
        text = (found[1].groupdict().get("text") or "").strip(' "“”')
        return [Command(verb, name, self._with_ending(text) if verb == "add" else text)]

    def _with_ending(self, text: str) -> str:
        """A final "!" may belong to a password."""
        found = text and re.search(rf"{re.escape(text)}!+", self._said)
        return found[0] if found else text

    def _clauses(self, *tables: str) -> list[Command]:
        """One command, or two as in "take tea off my list and add coffee"."""
        for joint in list(self._patterns["next_clause"].finditer(self.text))[:3]:
            first = self._command(self.text[: joint.start()], *tables, "references")
            second = self._command(self.text[joint.end() :], *tables, "references")
            if first and second and first.mention and first.verb != "read":
                return [first, second if second.name else replace(second, name=first.name)]
            if first and second and second.mention and first.verb == "remove" != second.verb:
                return [replace(first, name=second.name, mention=second.mention), second]
        if (more := self._patterns["afterthought"].search(self.text)) and self._can_be_item(
            more["text"]
        ):
            first = self._command(self.text[: more.start()], *tables)
            if first and first.verb == "add" and first.text:
                return [replace(first, text=f"{first.text}, {more['text']}")]
        command = self._command(self.text, *tables)
        is_unnamed = command and not (command.mention or command.name)
        return [command] if command and (not is_unnamed or self._can_be_item(command.text)) else []

    def _command(self, text: str, *tables: str) -> Command | None:
        text, name, mention = self._trimmed(text), "", ""
        if named := self._patterns.classify("mentions", text):
            slots = named[1].groupdict()
            mention = slots["mention"]
            name = slots.get("title") or slots.get("name") or slots.get("purpose") or ""
            text = text[: named[1].start("mention")] + _MENTION + text[named[1].end("mention") :]
        for table in tables:
            if found := self._patterns.classify(table, text):
                verb, _, kind = found[0].partition("_")
                name = name.strip() or (self._wording.say(kind) if kind else "")
                words = found[1].groupdict().get("text") or ""
                return self._adjusted(Command(verb, name, words.strip(" ,，"), mention))
        return None

    def _adjusted(self, command: Command) -> Command:
        if command.verb == "read" and self._patterns["several_lists"].search(command.mention):
            return Command("lists", mention=command.mention)
        if self._patterns["everything"].fullmatch(command.text):
            verb = {"remove": "clear", "find": "read"}.get(command.verb, command.verb)
            return replace(command, verb=verb, text="")
        if self._patterns["something"].fullmatch(command.text):
            return replace(command, verb=command.verb.replace("find", "read"), text="")
        return command

    def _trimmed(self, text: str) -> str:
        return self._patterns["after_list"].sub("", text)
