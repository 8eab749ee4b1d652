"""Offers the skills to the language model as tools."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial

from voiced.config import Settings
from voiced.errors import VoicedError
from voiced.llm.context.prompt import SKILL_TOOLS
from voiced.llm.providers.http import is_private
from voiced.skills.base import Skill
from voiced.skills.sentence import MAX_CHARACTERS, Sentence
from voiced.tools.tool import SKILLS, Json, Run, Tool

# One sentence keeps the schemas short, and lets a skill read it as it reads the user's.
_PARAMETERS = {
    "type": "object",
    "properties": {
        "request": {
            "type": "string",
            "description": "One whole request, in plain English or Mandarin",
            "maxLength": MAX_CHARACTERS,
        }
    },
    "required": ["request"],
}


def skill_tools(skills: Iterable[Skill], settings: Settings) -> list[Tool]:
    """By default the small models go without, and so does a server that is not the user's own."""
    offer = settings.tools.offer_skills
    if offer is None:
        offer = bool(settings.llm.url and is_private(settings.llm.url))
    return [
        Tool(
            SKILLS,
            f"{SKILL_TOOLS}{each.name}",
            each.description,
            _PARAMETERS,
            True,
            partial(_bind, each),
        )
        for each in skills
        if offer and each.description and each.abilities("en")
    ]


def _bind(skill: Skill, arguments: Json) -> tuple[Json, Run]:
    return arguments, partial(_run, skill, Sentence(arguments["request"]))


async def _run(skill: Skill, sentence: Sentence) -> str:
    readings = (skill.interpret(sentence, topic) for topic in skill.topics)
    if not (action := skill.match(sentence) or next(filter(None, readings), None)):
        raise VoicedError("the request was not understood, and nothing was done.")
    outcome = await action.run(ExitStack())
    if not outcome.succeeded:
        raise VoicedError(outcome.reply)
    if outcome.after_reply and (failure := await outcome.after_reply()):
        raise VoicedError(failure)
    return outcome.reply
