"""voiced's own words around a tool call or a reply."""

from collections.abc import Mapping

Phrases = Mapping[str, str]

_PHRASES = {
    "en": {
        "tap": "Tap the key to allow it.",
        "declined": "Not allowed.",
        "slow": "One moment.",
        "failed": "That failed.",
        "done": "Done.",
        "not_done": "I could not do that with the tools that I have.",
        "truncated": "Shall I go on?",
        "foreign": "That sounded like another language; to use it, set listen.language.",
    },
    "zh": {
        "tap": "按一下按键表示同意。",
        "declined": "未执行。",
        "slow": "请稍等。",
        "failed": "执行失败。",
        "done": "已完成。",
        "not_done": "用现有的工具，我没能做到。",
        "truncated": "要我继续吗？",
        "foreign": "听起来是另一种语言；要使用它，请设置 listen.language。",
    },
}


def phrases_in(language: str) -> Phrases:
    return _PHRASES.get(language, _PHRASES["en"])
