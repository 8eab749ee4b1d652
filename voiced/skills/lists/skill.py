"""Chooses the commands for lists, notes and memories, and runs them off the event loop."""

import asyncio
import errno
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from voiced import paths
from voiced.config.sections.lists import ListsSettings
from voiced.skills.base import Action, Outcome, Skill
from voiced.skills.lists import matching
from voiced.skills.lists.commands import Command, Context, Reader
from voiced.skills.lists.editor import Result
from voiced.skills.lists.folder import MEMORY, NOTES, Change, EditedError, Folder
from voiced.skills.lists.list_editor import ListEditor
from voiced.skills.lists.note_editor import NoteEditor
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.wording import Language, Wording

log = logging.getLogger(__name__)

LOOK_UP_S = 0.2  # how long `match` waits for a disk that hangs

_FAILURES = (OSError, UnicodeError, EditedError)
_CAUSES = {
    errno.ENOSPC: "disk_full",
    errno.EDQUOT: "disk_full",
    errno.EFBIG: "too_large",
    errno.EACCES: "not_allowed",
    errno.EPERM: "not_allowed",
    errno.EROFS: "not_allowed",
}


class ListSkill(Skill):
    name = "lists"
    topics = ("list", "note")
    description = (
        "Add to, read or remove from the user's named lists and notes, "
        "or remember, recall or forget a fact."
    )

    def __init__(self, settings: ListsSettings, clock: Callable[[], float]) -> None:
        self._folder = Folder(settings.folder or paths.data_dir() / "lists", clock)
        self._look_up: Future[bool] | None = None
        # One thread, so that a rollback comes after its change even if the turn was cancelled.
        self._worker = ThreadPoolExecutor(1, "lists")

    def match(self, sentence: Sentence) -> Action | None:
        return self._action(self._certain(sentence), sentence.language, Context())

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action | None:
        commands = Reader(sentence).loose()
        reserved = patterns(sentence.language, "lists")["reserved"]
        if any(reserved.fullmatch(command.name) for command in commands):
            return None
        return self._action(commands, sentence.language, Context())

    async def aclose(self) -> None:
        await asyncio.to_thread(self._worker.shutdown)

    def abilities(self, language: Language) -> str:
        return Wording(language, self.name).say("abilities")

    def _follow_up(self, context: Context, sentence: Sentence) -> Action | None:
        reader = Reader(sentence)
        commands = self._certain(sentence)
        if context.waiting and (context.waiting[1] == "name" or not commands):
            commands = reader.answer(*context.waiting) or commands
        if context.changes and context.name not in (NOTES, MEMORY) and reader.is_retraction():
            commands = [Command("undo")]
        commands = commands or reader.referring(context)
        if commands and commands[0].verb == "undo" and not context.changes:
            return None
        if commands and commands[0].verb == "more" and not context.read:
            return None
        return self._action(commands, sentence.language, replace(context, waiting=None))

    def _certain(self, sentence: Sentence) -> list[Command]:
        reader = Reader(sentence)
        if sentence.follows_chat and reader.is_aside():
            return []
        if commands := reader.plain():
            return commands if self._is_certain(commands[0], sentence) else []
        if not patterns(sentence.language, "lists").classify("questions", reader.text):
            return []
        fitting = partial(matching.answers, reader.text, language=sentence.language)
        if self._holds(lambda: any(fitting(self._folder.read(n).items) for n in (MEMORY, NOTES))):
            return [Command("recall", MEMORY, reader.text)]
        return []

    def _is_certain(self, command: Command, sentence: Sentence) -> bool:
        """Whether the words cannot be about a list in the conversation or in the world."""
        said = patterns(sentence.language, "lists")
        name, text, folder = command.name, command.text, self._folder
        if name == MEMORY and not command.mention and command.verb in ("remove", "find"):
            if said["pronoun"].fullmatch(text) or said["last"].fullmatch(text):
                return not sentence.follows_chat
            return self._holds(lambda: bool(matching.items_with(text, folder.read(name).items)))
        if not command.mention:
            return True
        if said["reserved"].fullmatch(name) or said["foreign"].search(command.mention):
            return False
        if command.verb == "create":
            is_new = said["new_list"].search(sentence.text)
            return bool(
                is_new or not (sentence.follows_chat or said["for"].search(command.mention))
            )
        if matching.kind_of(name) or said["own_list"].match(command.mention):
            return bool(name) or not sentence.follows_chat or command.verb in ("read", "lists")
        if not sentence.follows_chat and (not name or command.verb == "add"):
            return True
        return self._holds(lambda: bool(name and matching.find_list(name, folder.list_names())))

    def _holds(self, condition: Callable[[], bool]) -> bool:
        """Routing cannot await, so it waits a moment for the files, and then does without."""
        if self._look_up and not self._look_up.done():
            return False
        self._look_up = self._worker.submit(condition)
        with suppress(*_FAILURES):  # TimeoutError is an OSError
            return self._look_up.result(LOOK_UP_S)
        return False

    def _action(
        self, commands: Sequence[Command], language: Language, context: Context
    ) -> Action | None:
        if not commands:
            return None

        async def run(undo: ExitStack) -> Outcome:
            changes: list[Change] = []
            undo.callback(self._worker.submit, self._roll_back, changes)
            work = self._worker.submit(self._carry_out, commands, language, context, changes)
            result = await asyncio.wrap_future(work)
            return Outcome(result.reply, result.succeeded, partial(self._follow_up, result.context))

        return Action(run, is_reversible=commands[0].verb != "undo")

    def _carry_out(
        self,
        commands: Sequence[Command],
        language: Language,
        context: Context,
        changes: list[Change],
    ) -> Result:
        earlier = context.changes
        results = []
        with self._folder.locked():
            for command in commands:
                try:
                    results.append(self._step(command, language, context, changes))
                except _FAILURES as error:
                    results.append(Result(_explained(error, language), context, succeeded=False))
                    break
                context = results[-1].context
                earlier = () if command.verb == "undo" else earlier
                if context.waiting:
                    break
        return Result(
            Wording(language, self.name).together(*(result.reply for result in results)),
            replace(context, changes=tuple(changes) or earlier),
            all(result.succeeded for result in results),
        )

    def _step(
        self, command: Command, language: Language, context: Context, changes: list[Change]
    ) -> Result:
        if command.verb == "undo":
            for change in reversed(context.changes):
                self._folder.revert(change, keep_added=True)
            return Result(Wording(language, self.name).say("undone"), Context(context.name))
        name = (command.name or (context.name if command.verb == "more" else "")).casefold()
        if name in (NOTES, MEMORY) and command.verb != "lists":
            editor = NoteEditor(self._folder, language, context, changes)
            return editor.run(replace(command, name=name))
        if context.name in (NOTES, MEMORY):
            context = replace(context, name="")
        return ListEditor(self._folder, language, context, changes).run(command)

    def _roll_back(self, changes: Sequence[Change]) -> None:
        try:
            with self._folder.locked():
                for change in reversed(changes):
                    self._folder.revert(change, keep_added=False)
        except _FAILURES as error:
            log.warning("A change to a list could not be taken back: %s", _explained(error, "en"))


def _explained(error: Exception, language: Language) -> str:
    wording = Wording(language, ListSkill.name)
    if not isinstance(error, OSError):
        return wording.say("edited" if isinstance(error, EditedError) else "not_text")
    return wording.say(_CAUSES.get(error.errno or 0, "failed"), cause=error.strerror)
