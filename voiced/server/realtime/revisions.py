"""How a client's changes to its items change an exchange of the history."""

from dataclasses import replace

from voiced.llm.context.history import Exchange, Round
from voiced.llm.context.tool_round import ToolRound
from voiced.llm.providers.backend import RawToolCall
from voiced.session.steering.router import NO_RESULT_YET


def as_heard(heard: str, exchange: Exchange) -> Exchange:
    """`heard` may begin with what came before a tool call, or go on into an announcement."""
    reply = exchange.reply.strip()
    heard = heard.strip()
    if exchange.by_skill or reply in heard:  # what a skill did is done, heard or not
        return exchange
    starts = (reply[:end] for end in range(min(len(reply), len(heard)), -1, -1))
    return replace(exchange, reply=next(filter(heard.endswith, starts)), interrupted=True)


def with_question(text: str, exchange: Exchange) -> Exchange:
    return replace(exchange, user=text)


def with_reply(text: str, exchange: Exchange) -> Exchange:
    return replace(exchange, reply=text, interrupted=False, by_skill=False)


def without_text(text: str, exchange: Exchange) -> Exchange:
    """The assistant said `text` either before some calls, or as its reply."""
    if not any(round_.text.strip() == text for round_ in exchange.rounds):
        return with_reply("", exchange)
    rounds = (replace(r, text="") if r.text.strip() == text else r for r in exchange.rounds)
    return replace(exchange, rounds=tuple(rounds))


def with_call(call: RawToolCall, exchange: Exchange) -> Exchange:
    """What the assistant has said so far came before the call."""
    round_ = ToolRound(exchange.reply, [call], (), is_last=False)
    round_.set_result(call.id, NO_RESULT_YET)
    return replace(with_reply("", exchange), rounds=(*exchange.rounds, round_.for_history()))


def with_result(call_id: str, result: str | None, exchange: Exchange) -> Exchange:
    """None removes the call too."""
    rounds = []
    for round_ in exchange.rounds:
        results = dict(zip(round_.calls, round_.results, strict=True))
        changed = {call: result if call.id == call_id else old for call, old in results.items()}
        if kept := {call: text for call, text in changed.items() if text is not None}:
            rounds.append(Round(round_.text, tuple(kept), tuple(kept.values())))
    return replace(exchange, rounds=tuple(rounds))


def open_calls(exchange: Exchange) -> list[RawToolCall]:
    """Those of its last round that the client has yet to carry out."""
    pairs = (pair for r in exchange.rounds[-1:] for pair in zip(r.calls, r.results, strict=True))
    return [call for call, result in pairs if result == NO_RESULT_YET]
