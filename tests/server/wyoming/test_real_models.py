import asyncio

import numpy as np
import pytest
from wyoming.audio import AudioStop
from wyoming.tts import Synthesize, SynthesizeChunk, SynthesizeStart, SynthesizeStop

from tests.support import clips
from tests.support.server import real_server
from tests.support.wyoming_client import START_AUDIO, Client, enabled
from voiced.words import words


@pytest.mark.slow
async def test_a_question_is_heard_answered_and_spoken_with_home_assistants_events():
    async with real_server(server=enabled()) as this:
        async with Client(this.server) as client:
            await client.send(*START_AUDIO)
            room = np.concatenate([clips.in_a_room(clips.clip("capital")), clips.hiss(100)])
            microphone = asyncio.create_task(client.send_live(room))
            heard = (await client.data_of("transcript"))["text"]
            microphone.cancel()
        assert clips.says(heard, "capital")

        async with Client(this.server) as client:
            assert "Paris" in await client.ask(heard, "01JABCDEFGHJKMNPQRSTVWXYZ0")

        async with Client(this.server) as client:
            await client.send(SynthesizeStart(), SynthesizeChunk("The kitchen window is "))
            sound = await client.until("audio-chunk")  # before the sentence has ended
            text = "The kitchen window is still open."
            await client.send(SynthesizeChunk("still open."), Synthesize(text), SynthesizeStop())
            sound += await client.until("synthesize-stopped")

        async with Client(this.server) as client:
            for event in sound[:-2]:
                await client.write_event(event)
            await client.send(AudioStop())
            assert words((await client.data_of("transcript"))["text"]) == words(text)
