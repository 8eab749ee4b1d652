"""Carries out the commands for named lists."""

from collections.abc import Sequence
from dataclasses import replace

from voiced.skills.lists import matching
from voiced.skills.lists.commands import Command, Context
from voiced.skills.lists.editor import Editor, Result, texts
from voiced.skills.lists.folder import NAME
from voiced.skills.lists.markdown import Document, Item
from voiced.skills.sentence import Sentence

PAGE = 20  # items that are read out at a time


class ListEditor(Editor):
    def run(self, command: Command) -> Result:
        names = self._folder.list_names()
        if command.verb == "lists":
            return Result(self._overview(names), Context())
        if command.verb == "create":
            return self._create(command, names)
        wanted = command.name or self._context.name or self._only_list(command, names)
        if not wanted or (
            command.verb != "add" and self._patterns["any_list"].match(command.mention)
        ):
            return self._ask_which(command, names)
        name = matching.find_list(wanted, names)
        if not name and command.verb == "add":
            if not NAME.fullmatch(wanted):
                return Result(self._say("bad_name"), Context(), succeeded=False)
            name = self._new_name(wanted)
        if not name:
            reply = self._say("no_such_list", name=wanted)
            context = Context(wanted, (command.text,) if command.text else ())
            overview = self._overview(names) if names else ""
            is_question = command.verb in ("read", "find")
            return Result(self._wording.together(reply, overview), context, is_question)
        return self._run_on(replace(command, name=name), self._folder.read(name))

    def _run_on(self, command: Command, document: Document) -> Result:
        if command.verb in ("read", "more"):
            return self._read(command, document.items)
        if command.verb in ("clear", "delete"):
            return self._empty(command, document)
        if not (wanted := self._wanted(command, document.items)):
            return self._ask(self._about(f"{command.verb}_what", command.name), command, "text")
        edit = {"add": self._add, "remove": self._remove, "find": self._find}[command.verb]
        return edit(command.name, wanted, document)

    def _create(self, command: Command, names: Sequence[str]) -> Result:
        if not command.name:
            return self._ask(self._say("call_what"), command, "name")
        if name := matching.find_list(command.name, names):
            return Result(self._about("exists", name), Context(name, verb="create"))
        if not NAME.fullmatch(command.name):
            return Result(self._say("bad_name"), Context(), succeeded=False)
        name = self._new_name(command.name)
        self._changes.append(self._folder.write(name, Document()))
        return Result(self._about("created", name), Context(name, verb="create"))

    def _read(self, command: Command, items: Sequence[Item]) -> Result:
        page, read = self._page(command, items, PAGE)
        reply = "read_on" if command.verb == "more" else "items" if len(items) > 1 else "one_item"
        said = self._about(reply if page else "empty", command.name, page, count=len(items))
        more = self._say("more", count=len(items) - read) if read else ""
        context = Context(command.name, tuple(page) if len(items) == 1 else (), "read", read)
        return Result(self._wording.together(said, more), context)

    def _empty(self, command: Command, document: Document) -> Result:
        name = command.name
        if command.verb == "delete":
            self._changes.append(self._folder.delete(name))
            return Result(self._about("deleted", name), Context())
        if not document.items:
            return Result(self._about("empty", name), Context(name))
        document.remove(document.items)
        self._changes.append(self._folder.write(name, document))
        return Result(self._about("cleared", name), Context(name))

    def _add(self, name: str, wanted: Sequence[str], document: Document) -> Result:
        items = document.items
        added: list[str] = []
        there = []
        for text in wanted:
            if same := matching.same_items(text, items):
                there.append(same[0].text)
            elif text not in added:
                added.append(text)
        if added:
            document.add(*added)
            self._changes.append(self._folder.write(name, document))
        reply = self._report(name, added=added, already=there)
        return Result(reply, Context(name, tuple(added or there), "add"))

    def _remove(self, name: str, wanted: Sequence[str], document: Document) -> Result:
        items = document.items
        removed: list[Item] = []
        absent = []
        for text in wanted:
            found = matching.same_items(text, items) or matching.item_at(
                text, items, self._language
            )
            if not found and len(found := matching.items_with(text, items)) > 1:
                reply = self._about("which_item", name, texts(found)[:PAGE])
                return self._ask(reply, Command("remove", name), "text")
            removed += [item for item in found if item not in removed]
            absent += [] if found else [text]
        if removed:
            document.remove(removed)
            self._changes.append(self._folder.write(name, document))
        reply = self._report(name, removed=texts(removed), absent=absent)
        return Result(reply, Context(name, tuple(texts(removed)), "remove"), bool(removed))

    def _find(self, name: str, wanted: Sequence[str], document: Document) -> Result:
        items = document.items
        present, similar, absent = [], [], []
        for text in wanted:
            if same := matching.same_items(text, items):
                present.append(same[0].text)
            elif found := matching.items_with(text, items):
                similar += texts(found)[:PAGE]
            else:
                absent.append(text)
        if present and not (similar or absent):
            reply = self._about("yes", name, present)
        else:
            reply = self._report(name, has=present + similar, absent=absent)
        return Result(reply, Context(name, tuple(absent or present + similar), "find"))

    def _wanted(self, command: Command, items: Sequence[Item]) -> Sequence[str]:
        if self._is_pronoun(command.text):
            return self._context.items
        if command.text and matching.same_items(command.text, items):
            return [command.text]
        return matching.split_items(command.text, command.name, self._language)

    def _only_list(self, command: Command, names: Sequence[str]) -> str:
        """The one list that a command without a name can mean, if there is one."""
        if len(names) > 1 and command.verb in ("remove", "find"):
            read = self._folder.read
            names = [name for name in names if matching.items_with(command.text, read(name).items)]
        return names[0] if len(names) == 1 else ""

    def _ask_which(self, command: Command, names: Sequence[str]) -> Result:
        if not names and command.verb != "add":
            return Result(self._overview(names), Context(), command.verb in ("read", "find"))
        overview = self._overview(names) if names else ""
        return self._ask(self._wording.together(overview, self._say("which")), command, "name")

    def _overview(self, names: Sequence[str]) -> str:
        spoken = [self._spoken(name) for name in names[:PAGE]]
        if len(names) > PAGE:
            spoken.append(self._say("others", count=len(names) - PAGE))
        reply = ("no_lists", "one_list", "lists")[min(len(names), 2)]
        return self._say(reply, count=len(names), names=self._wording.series(spoken))

    def _report(self, name: str, **groups: Sequence[str]) -> str:
        parts = (self._about(reply, name, items) for reply, items in groups.items() if items)
        return self._wording.together(*parts)

    def _about(self, reply: str, name: str, items: Sequence[str] = (), count: int = 0) -> str:
        series = self._wording.series(items)
        return self._say(reply, name=self._spoken(name), items=series, count=count)

    def _spoken(self, name: str) -> str:
        """The shopping and to-do lists have a name in each language."""
        kind = Sentence(name).language != self._language and matching.kind_of(name)
        return self._say(kind) if kind else name

    def _new_name(self, name: str) -> str:
        kind = matching.kind_of(name)
        return self._say(kind) if kind == "to_do" else name.lower() if kind else name
