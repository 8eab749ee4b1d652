"""A router that takes a client's instructions, and hands the calls of its tools over to it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from voiced.config.sections.profiles import Profile
from voiced.errors import UsageError
from voiced.llm.chat import Chat
from voiced.llm.completion import Completion
from voiced.llm.context.history import Exchange
from voiced.request import Request
from voiced.responses.base import TurnOutput
from voiced.responses.llm import LLMResponse
from voiced.responses.router import Router
from voiced.skills.dispatcher import Dispatcher
from voiced.tools.tool import Json

NO_RESULT_YET = "Started; there is no result yet."


@dataclass(frozen=True)
class Agent:
    """What a client has made of the assistant. `tools` have a name, description and parameters."""

    instructions: str = ""
    tools: Sequence[Json] = ()
    max_tokens: int | None = None


class HandingOverResponse(LLMResponse):
    """Ends at a call of one of the client's tools. The history has the call, without a result."""

    def __init__(self, client_tools: Collection[str], *parts: Any, **named: Any) -> None:
        super().__init__(*parts, **named)
        self._client_tools = client_tools
        self._has_handed_over = False

    async def _answer(self, turn: TurnOutput) -> None:
        if not self._has_handed_over:
            await super()._answer(turn)

    async def _call_tools(self, turn: TurnOutput) -> None:
        completion = self._completion
        theirs = [call for call in completion.tool_calls if call.name in self._client_tools]
        completion.tool_calls = tuple(call for call in completion.tool_calls if call not in theirs)
        await super()._call_tools(turn)
        if theirs:
            await turn.before_acting()
            for call in theirs:
                completion.set_result(call.id, NO_RESULT_YET)
            completion.tool_calls = ()
            self._has_handed_over = True


class SteeredRouter(Router):
    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self._agent = Agent()
        self._usual_toolbox = self._toolbox
        self._usual_skills = self._skills

    @property
    def chat(self) -> Chat:
        return self._chat

    def set_agent(self, agent: Agent) -> None:
        """With instructions or tools of a client's, the skills would answer out of character."""
        if (agent.instructions, agent.tools) != (self._agent.instructions, self._agent.tools):
            is_own = bool(agent.instructions or agent.tools)
            toolbox = self._usual_toolbox
            if is_own:
                toolbox = toolbox.for_session(self._settings.tools, ())
            taken = {schema["function"]["name"] for schema in toolbox.schemas()}
            names = {tool["name"] for tool in agent.tools}
            if both := sorted(taken & names):
                raise UsageError(f"The server has a tool named {both[0]} too; rename yours.")
            own = [{"type": "function", "function": tool} for tool in agent.tools]
            llm = self._settings.llm
            profiles = self._settings.profiles
            self._chat.set_prefix(
                llm.model_copy(update={"system_prompt": agent.instructions or llm.system_prompt}),
                lambda name: toolbox.schemas(profiles.get(name, Profile()).tools) + own,
            )
            self._toolbox = toolbox
            self._new_llm_response = partial(HandingOverResponse, names)
            self._skills = Dispatcher([], None) if is_own else self._usual_skills
        self._agent = agent

    def to_model(
        self, request: Request, instructions: str, max_tokens: int | None, resumes: Exchange | None
    ) -> LLMResponse:
        """The model's response, whatever the request says."""
        completion = self._chat.complete(request.text)
        response = self._llm_response(completion, request)
        if resumes:
            completion.resume(resumes)
        if instructions:
            completion.instruct(instructions)
        if max_tokens:
            completion.limit(max_tokens)
        return response

    def _llm_response(
        self, completion: Completion, request: Request, *, needs_tool: bool = False
    ) -> LLMResponse:
        if self._agent.max_tokens:
            completion.limit(self._agent.max_tokens)
        return super()._llm_response(completion, request, needs_tool=needs_tool)
