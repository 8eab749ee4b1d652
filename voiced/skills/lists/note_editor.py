"""Carries out the commands for notes and memories. Each is one item, and is quoted as it is."""

from collections.abc import Sequence

from voiced.skills.lists import matching
from voiced.skills.lists.commands import Command, Context
from voiced.skills.lists.editor import Editor, Result, texts
from voiced.skills.lists.folder import MEMORY, NOTES
from voiced.skills.lists.markdown import Item

PAGE = 5  # notes that are read out at a time


class NoteEditor(Editor):
    def run(self, command: Command) -> Result:
        if command.verb in ("add", "create"):
            return self._add(command)
        if command.verb in ("find", "recall"):
            return self._find(command)
        if command.verb == "remove":
            return self._remove(command)
        name = command.name
        document = self._folder.read(name)
        if not (items := document.items):
            return Result(self._say(f"{name}_empty"), Context(name))
        if command.verb not in ("clear", "delete"):
            return self._read(command, items)
        document.remove(items)
        self._changes.append(self._folder.write(name, document))
        return Result(self._say(f"{name}_cleared"), Context(name))

    def _add(self, command: Command) -> Result:
        name, text = command.name, command.text
        if not any(map(str.isalnum, text)) or self._is_pronoun(text):
            return self._ask(self._say(f"{name}_add_what"), command, "text")
        document = self._folder.read(name)
        # Said again, it must become the newest: the key may be back in the drawer.
        if texts(document.items)[-1:] != [text]:
            document.add(text)
            self._changes.append(self._folder.write(name, document))
        return Result(self._say(f"{name}_added", text=self._quoted([text])), Context(name, (text,)))

    def _read(self, command: Command, items: Sequence[Item]) -> Result:
        page, read = self._page(command, items[::-1], PAGE)
        reply = f"{command.name}_{'several' if len(items) > 1 else 'found'}"
        said = self._quoted(page)
        if command.verb != "more":
            said = self._say(reply, text=said, count=len(items))
        more = self._say("more", count=len(items) - read) if read else ""
        context = Context(command.name, tuple(page) if len(items) == 1 else (), read=read)
        return Result(self._wording.together(said, more), context)

    def _find(self, command: Command) -> Result:
        for name in (MEMORY, NOTES) if command.name == MEMORY else (NOTES, MEMORY):
            items = self._folder.read(name).items
            if command.verb == "recall":
                found = matching.answers(command.text, items, self._language)
            else:
                found = self._meant(command.text, items)
            if found:
                newest, *older = list(dict.fromkeys(texts(found[::-1])))[:PAGE]
                reply = self._say(f"{name}_found", text=self._quoted([newest]))
                earlier = self._say("earlier", text=self._quoted(older)) if older else ""
                return Result(self._wording.together(reply, earlier), Context(name, (newest,)))
        return Result(self._say(f"{command.name}_not_found"), Context(), succeeded=False)

    def _remove(self, command: Command) -> Result:
        name = command.name
        document = self._folder.read(name)
        items = document.items
        if not items:
            return Result(self._say(f"{name}_empty"), Context(name), succeeded=False)
        if not command.text or (self._is_pronoun(command.text) and not self._context.items):
            return self._ask(self._say(f"{name}_remove_what"), command, "text")
        if not (found := self._meant(command.text, items)):
            return Result(self._say(f"{name}_not_found"), Context(name), succeeded=False)
        gone = list(dict.fromkeys(texts(found)))
        if len(gone) > PAGE:
            return self._ask(self._say("too_many", count=len(gone)), command, "text")
        document.remove(found)
        self._changes.append(self._folder.write(name, document))
        return Result(self._say(f"{name}_removed", text=self._quoted(gone)), Context(name))

    def _meant(self, text: str, items: Sequence[Item]) -> list[Item]:
        if self._is_pronoun(text):
            return [item for item in items if item.text in self._context.items]
        newest_first = items[::-1]  # as they are read out
        if self._patterns["last"].fullmatch(text):
            return list(newest_first[:1])
        at = matching.item_at(text, newest_first, self._language)
        return at or matching.items_with(text, items)

    def _quoted(self, notes: Sequence[str]) -> str:
        stop = self._say("full_stop")
        ended = (note if note.endswith(tuple(".!?。！？")) else note + stop for note in notes)
        return self._wording.together(*ended)
