"""Removes inline reasoning, such as `<think>...</think>`, from streamed text."""

from typing import Literal

import regex

# What a reply starts with. "reasoning": the chat template has written the opening tag, so the reply
# has only the closing one. "likely": there are signs of that, and the first reply will tell.
ReplyStart = Literal["answer", "unknown", "likely", "reasoning"]

_NAME = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)"
_FINAL_CHANNEL = r"<\|channel\|>final<\|message\|>"
_OPENER = (
    rf"<(?P<name>{_NAME})>|\[THINK\]|◁think▷|<\|START_THINKING\|>"
    r"|<\|channel>thought|<\|channel\|>(?:analysis|commentary)"
)
_OTHER_CLOSERS = r"\[/THINK\]|◁/think▷|<\|END_THINKING\|>|<channel\|>|assistantfinal"
_CLOSER = rf"</{_NAME}>|{_OTHER_CLOSERS}|{_FINAL_CHANNEL}"
_FRAMING = r"<\|(?:end|return|(?:START|END)_RESPONSE)\|>|<\|start\|>assistant"
# The look-ahead keeps ordinary words from being held back as the start of "assistantfinal".
_TAG = regex.compile(rf"(?i)(?=[<\[◁])(?:(?P<opener>{_OPENER})|(?P<closer>{_CLOSER})|{_FRAMING})")
_ANY_CLOSER = regex.compile(f"(?i){_CLOSER}")
# How reasoning is known to begin where no tag announces it; the last is gpt-oss without its marks.
_FIRST_WORDS = regex.compile(
    r"(?:(?:Okay|Alright|Hmm|First), (?:so )?t|T)he user |Thinking Process:|analysis[A-Z]"
)
_QUOTES = "\"'“‘「(（*"
_AFTER_MENTIONED_OPENER = regex.compile(r"[ ,]+[a-z\p{Han}]")  # as in "<think> is a tag."
_AFTER_MENTIONED_CLOSER = regex.compile(r"[ ,]+[a-z]|[\"'`]?[.,;:?!，。]|[\"'`] ")
_SWITCH = regex.compile(r"enable_thinking|\.Think\b")


def ends_in_reasoning(prompt: str) -> bool:
    """Whether the last reasoning tag in a rendered prompt is an opening one."""
    tags = list(_TAG.finditer(prompt))
    return bool(tags and tags[-1]["opener"])


def always_opens_reasoning(template: str) -> bool:
    """Whether a Jinja or Go chat template opens the reasoning itself, with no way to say no."""
    return ends_in_reasoning(template) and not _SWITCH.search(template)


class ReasoningFilter:
    """Models reason before they answer, so an opening tag within the answer is a mention, and
    stays. Special tokens, which have a `|`, count anywhere but in quotes and code."""

    def __init__(self, start: ReplyStart = "answer") -> None:
        self.found = False  # whether the reply had reasoning
        self.found_unopened = False  # whether that had only its closing tag
        self._held = ""  # reasoning under way, or what may be the start of a tag
        self._searched = 0  # how much of it has no closing tag
        self._shown = ""
        self._opener = ""
        self._closer = _ANY_CLOSER if start in ("likely", "reasoning") else None
        self._judging_first_words = start == "unknown"
        self._mentioned = False

    def reasoned_elsewhere(self) -> None:
        """The server has sent reasoning in a field of its own, so the text is the answer."""
        self.found = True
        self._judging_first_words = False
        if not self._opener:
            self._closer = None

    def feed(self, token: str) -> str:
        """The text that can be shown now. A tag may be split between tokens anywhere."""
        before = len(self._shown)
        self._held += token
        if self._judging_first_words:
            words = _FIRST_WORDS.match(self._held.lstrip(), partial=True)
            if words and words.partial:
                return ""
            self._judging_first_words = False
            self._closer = _ANY_CLOSER if words else None
        self._advance(ended=False)
        return self._shown[before:]

    def flush(self, *, truncated: bool = False) -> str:
        """What was held back and turned out to be neither a tag nor reasoning."""
        before = len(self._shown)
        self._advance(ended=True)
        if self._closer and (truncated or self._is_opened()):
            self.found = True
        else:
            self._show(self._opener + self._held)
        self._held = ""
        return self._shown[before:]

    def _advance(self, *, ended: bool) -> None:
        while self._skip_reasoning(self._closer, ended) if self._closer else self._show_up_to_tag():
            pass

    def _is_opened(self) -> bool:
        """Whether what is held starts with a tag, and not as the first word of a sentence."""
        text = (self._opener + self._held).lstrip()
        tag = _TAG.match(text)
        return bool(tag and not _AFTER_MENTIONED_OPENER.match(text, tag.end()))

    def _skip_reasoning(self, closer: regex.Pattern[str], ended: bool) -> bool:
        """Drop the reasoning if its end has come. False if more text is needed."""
        tag = closer.search(self._held, self._searched)
        if tag is None:
            self._searched = max(len(self._held) - 64, self._searched)
            return False
        after = _AFTER_MENTIONED_CLOSER.match(self._held, tag.end(), partial=not ended)
        in_sentence = not self._held.endswith(("\n", "."), 0, tag.start())
        if after and in_sentence and not self._is_opened():  # an answer that speaks of tags
            self._searched = tag.start() if after.partial else tag.end()
            return not after.partial
        self.found = True
        self.found_unopened |= not self._opener and not _TAG.match(self._held.lstrip())
        self._held = self._held[tag.end() :]
        self._searched = 0
        self._closer = None
        self._opener = ""
        return True

    def _show_up_to_tag(self) -> bool:
        """Show the text before the next tag, and tell whether there was a whole one."""
        tag = _TAG.search(self._held, partial=True)
        start = tag.start() if tag else len(self._held)
        self._show(self._held[:start])
        if tag is None or tag.partial:
            self._held = self._held[start:]
            return False
        self._held = self._held[tag.end() :]
        if self._is_mention(tag):
            self._mentioned = True
            self._show(tag[0])
        elif tag["opener"]:
            self._opener = tag[0]
            self._closer = regex.compile(f"(?i)</{tag['name']}>") if tag["name"] else _ANY_CLOSER
        elif tag["closer"] and self._shown and not self.found:
            self.found = self.found_unopened = True
        return True

    def _is_mention(self, tag: regex.Match[str]) -> bool:
        if not self._shown:
            return False
        if self._shown.count("`") % 2 == 1 or self._shown[-1] in _QUOTES:
            return True
        if "|" in tag[0]:
            return False
        return bool(tag["opener"]) or self._mentioned or self._shown[-1] == " "

    def _show(self, text: str) -> None:
        self._shown += text if self._shown else text.lstrip()
