"""What `voiced watch` shows. Words go into Text objects, so that none is read as markup."""

from typing import Any

from rich.bar import Bar
from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from voiced.text import printable

SILENCE_DB = -60.0
LABEL_WIDTH = 12
KEPT_CHARACTERS = 4000

_STATE_COLOURS = {
    "listening": "green",
    "thinking": "yellow",
    "speaking": "cyan",
    "confirming": "magenta",
    "muted": "red",
}
_HINTS = {"confirming": ": tap the key to allow it, or run `voiced stop`"}
_STAGE_COLOURS = ("blue", "magenta", "yellow", "cyan", "green")


class View:
    def __init__(self) -> None:
        self._status: dict[str, Any] = {"state": "stopped"}
        self._db = SILENCE_DB
        self._transcript = self._reply = self._failure = ""
        self._turn: dict[str, Any] = {}

    def update(self, event: dict[str, Any]) -> None:
        match event["event"]:
            case "Status":
                self._status = event
                self._db = SILENCE_DB
            case "StateChanged":
                self._status = {**self._status, **event}
                self._db = SILENCE_DB
            case "Level":
                self._db = event["db"]
            case "Transcript":
                self._transcript = event["text"]
                self._reply = ""
                self._failure = ""
                self._turn = {}
            case "Token" if not self._turn:  # after a turn, it is an announcement's
                self._reply = (self._reply + event["text"])[-KEPT_CHARACTERS:]
            case "TurnEnded":
                self._transcript = event["transcript"]
                self._reply = event["reply"]
                self._turn = event
            case "Failure":
                self._failure = event["message"]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        waterfall = self._waterfall()
        width = max(options.max_width - LABEL_WIDTH - 5, 1)
        # The frame, the meter, two gaps and up to three lines each of transcript and failure.
        reply_lines = max(console.height - waterfall.row_count - 11, 1)

        def last(lines: int, words: str, style: str = "") -> Text:
            text = Text(printable(words[-KEPT_CHARACTERS:]).strip(), style)
            return Text("\n").join(text.wrap(console, width)[-lines:])

        talk = _grid()
        db = min(max(self._db, SILENCE_DB), 0)
        talk.add_row("microphone", Bar(-SILENCE_DB, 0, db - SILENCE_DB, color="green"))
        talk.add_row()
        talk.add_row("you", last(3, self._transcript, "bold"))
        talk.add_row("voiced", last(reply_lines, self._reply))
        if self._failure:
            talk.add_row("failed", last(3, self._failure, "red"))
        state = self._status["state"]
        colour = _STATE_COLOURS.get(state, "default")
        details = (str(self._status[key]) for key in ("mode", "backend") if self._status.get(key))
        yield Panel(
            Group(talk, "", waterfall),
            title=Text(f"● {state}{_HINTS.get(state, '')}", f"bold {colour}"),
            title_align="left",
            subtitle=Text(printable(" · ".join(details))),
            subtitle_align="right",
            border_style=colour,
        )

    def _waterfall(self) -> Table:
        table = _grid()
        table.add_column(justify="right", width=9)
        stages: dict[str, float] = self._turn.get("stages", {})
        total = sum(stages.values()) or 1
        begin = 0.0
        for index, (name, ms) in enumerate(stages.items()):
            colour = _STAGE_COLOURS[index % len(_STAGE_COLOURS)]
            bar = Bar(total, begin, begin + ms, color=colour)
            table.add_row(Text(name.replace("_", " ")), bar, f"{ms:.0f} ms")
            begin += ms
        if self._turn.get("latency_ms") is not None:
            cache = self._turn["cache"]
            note = Text("" if cache == "unknown" else f"prompt cache {cache}", "not bold dim")
            table.add_row("first sound", note, f"{self._turn['latency_ms']:.0f} ms", style="bold")
        return table


def _grid() -> Table:
    table = Table.grid(padding=(0, 1), expand=True)
    table.add_column(style="dim", width=LABEL_WIDTH, no_wrap=True)
    table.add_column(ratio=1)
    return table
