import asyncio

import pytest

from tests.support.scene import Speaker, scene, speech
from voiced.audio.replay import ReplayInput
from voiced.config import Settings
from voiced.engine import Engine
from voiced.events import StateChanged
from voiced.llm.base import LLM
from voiced.session.priority import LONGEST_WAIT_S, Priority
from voiced.session.session import Session

pytestmark = pytest.mark.looptime


async def test_another_sessions_speech_is_recognised_after_the_first_ones_reply_begins():
    priority, microphone = Priority(), ReplayInput()
    async with scene() as this, Speaker() as speaker:
        other = Session(this.engine, audio_in=microphone, audio_out=speaker, gives_way_to=priority)
        with this.bus.subscribed(priority.observe):
            async with other:
                desktop = asyncio.create_task(this.hold_and_say("A rather long question, is it?"))
                other.press()
                await microphone.say(speech("Short one?"))
                other.release()
                await desktop
                await asyncio.sleep(2)
    assert this.chat.asked == ["A rather long question, is it?", "Short one?"]


async def test_a_running_pass_is_stopped_and_starts_again_but_waits_only_so_long():
    priority, starts = Priority(), []
    now = asyncio.get_running_loop().time

    async def work():
        starts.append(now())
        await asyncio.sleep(2)
        return "done"

    running = asyncio.create_task(priority.run(work, cancellable=True))
    await asyncio.sleep(1)
    priority.observe(StateChanged("listening"))
    assert await running == "done"
    assert starts[1] - starts[0] == pytest.approx(1 + LONGEST_WAIT_S)


@pytest.mark.looptime(False)
async def test_another_sessions_request_waits_while_the_first_one_thinks():
    class Model(LLM):
        async def stream(self, messages, max_tokens):
            order.append("request")
            yield "Because."

    order, priority = [], Priority()
    engine = Engine(Settings(tools={"builtin": False}), llm=Model())
    async with engine, Session(engine, audio_in=None, audio_out=None, gives_way_to=priority) as it:
        priority.observe(StateChanged("thinking"))
        turn = it.ask("Why?")
        await asyncio.sleep(0.2)
        order.append("speaking")
        priority.observe(StateChanged("speaking"))
        await turn
    assert order == ["speaking", "request"]
