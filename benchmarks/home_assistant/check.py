"""Home Assistant's own Wyoming integration and Assist pipeline, against `voiced serve`.

scripts/check-home-assistant runs this on Home Assistant's Python. Only that integration and what
it depends on are set up: no discovery, cloud or analytics. `VOICED_` variables reach the server.
"""

import argparse
import asyncio
import logging
import os
import re
import socket
import statistics
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, const, core, loader
from homeassistant.components import assist_pipeline, conversation, stt, tts
from homeassistant.components.network import util as network
from homeassistant.setup import async_setup_component

CLIPS = Path(__file__).parents[2] / "fixtures" / "audio"
QUESTIONS = {"capital": "capital of france", "weather": "in winter", "order": "bit of milk"}
RATE = 16_000
CHUNK_S = 0.032  # as from an ESPHome satellite
CHUNK = round(CHUNK_S * RATE) * 2
SETTINGS = """
[llm]
backend = "embedded"
model = "smollm2-360m"
temperature = 0
max_tokens = 40
[server]
port = 0
[server.wyoming]
enabled = true
port = {port}
detect_end = {detect_end}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def as_pcm(audio, *filters):
    command = ["ffmpeg", "-v", "error", "-i", "-", *filters, "-ar", str(RATE), "-ac", "1"]
    done = subprocess.run([*command, "-f", "s16le", "-"], input=audio, capture_output=True)
    assert done.stdout, done.stderr
    return done.stdout


def clip(name):
    """Without the silence at its end, so that waits count from the last word."""
    trim = "areverse,silenceremove=start_periods=1:start_threshold=-45dB,areverse"
    return as_pcm((CLIPS / f"{name}.flac").read_bytes(), "-af", trim)


def metadata():
    return stt.SpeechMetadata(
        "en",
        stt.AudioFormats.WAV,
        stt.AudioCodecs.PCM,
        stt.AudioBitRates.BITRATE_16,
        stt.AudioSampleRates.SAMPLERATE_16000,
        stt.AudioChannels.CHANNEL_MONO,
    )


@asynccontextmanager
async def voiced(program, folder, detect_end):
    port = free_port()
    config = folder / "voiced" / "config.toml"
    config.parent.mkdir()
    config.write_text(SETTINGS.format(port=port, detect_end=str(detect_end).lower()))
    names = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR")
    environment = os.environ | dict.fromkeys(names, str(folder))
    process = await asyncio.create_subprocess_exec(
        program, "serve", env=environment, stdout=subprocess.PIPE
    )
    try:
        assert await process.stdout.readline(), "voiced serve did not start"
        yield port
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


@asynccontextmanager
async def home_assistant(folder):
    # It would find its own address by asking for a route to a public one.
    network.async_get_source_ip = lambda _: "127.0.0.1"
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    config = {"http": {"server_host": ["127.0.0.1"], "server_port": free_port()}}
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    try:
        await bootstrap.async_load_base_functionality(hass)
        hass.auth = await auth.auth_manager_from_config(hass, [], [])
        for domain in ("homeassistant", "http", "wyoming"):
            assert await async_setup_component(hass, domain, config), domain
        assert not {"analytics", "cloud", "dhcp", "ssdp", "zeroconf"} & hass.config.components
        await hass.async_start()
        yield hass
    finally:
        await hass.async_stop(force=True)


async def add_integration(hass, port):
    """As in the settings' dialogs. Gives the pipeline's id, and the entities by their domain."""
    flows = hass.config_entries.flow
    form = await flows.async_init("wyoming", context={"source": "user"})
    added = await flows.async_configure(form["flow_id"], {"host": "127.0.0.1", "port": port})
    assert added["title"] == "voiced", added
    await hass.async_block_till_done()
    ids = {each.domain: each.entity_id for each in hass.states.async_all() if "voiced" in each.name}
    assert set(ids) == {"stt", "tts", "conversation"}, ids
    pipeline = await assist_pipeline.async_create_default_pipeline(
        hass, ids["stt"], ids["tts"], "voiced"
    )
    await assist_pipeline.async_update_pipeline(
        hass, pipeline, conversation_engine=ids["conversation"]
    )
    return pipeline.id, ids


async def ask_aloud(hass, pipeline_id, pcm):
    """Like a satellite, it never stops sending. Gives the events' data, and the wait for text."""
    pcm = bytes(RATE) + pcm
    began = time.monotonic()
    events, times = {}, {}

    async def microphone():
        for number in range(round(60 / CHUNK_S)):
            await asyncio.sleep(began + (number + 1) * CHUNK_S - time.monotonic())
            yield pcm[number * CHUNK :][:CHUNK].ljust(CHUNK, b"\0")
        raise AssertionError("Nothing ended the utterance.")

    def note(event):
        events[event.type], times[event.type] = event.data, time.monotonic()

    await assist_pipeline.async_pipeline_from_audio_stream(
        hass,
        context=core.Context(),
        event_callback=note,
        stt_metadata=metadata(),
        stt_stream=microphone(),
        pipeline_id=pipeline_id,
        tts_audio_output="wav",
    )
    assert "error" not in events, events["error"]
    return events, times["stt-end"] - began - len(pcm) / 2 / RATE


async def words_in(hass, ids, audio):
    """Has the speech recognised again, sent all at once."""

    async def recording():
        pcm = await asyncio.to_thread(as_pcm, audio)
        for start in range(0, len(pcm), CHUNK):
            yield pcm[start : start + CHUNK]

    entity = stt.async_get_speech_to_text_entity(hass, ids["stt"])
    return (await entity.async_process_audio_stream(metadata(), recording())).text


async def sound_of(stream):
    return b"".join([chunk async for chunk in stream.async_stream_result()])


def words(text):
    return re.findall(r"[a-z]+", text.lower())


async def check_pipeline(hass, pipeline_id, ids, detect_end, repeat):
    waits = []
    for name, expected in [*QUESTIONS.items()] * repeat:
        events, wait_s = await ask_aloud(hass, pipeline_id, await asyncio.to_thread(clip, name))
        waits.append(wait_s)
        assert events["stt-start"]["audio_processing"]["requires_external_vad"] != detect_end
        heard = events["stt-end"]["stt_output"]["text"]
        reply = events["intent-end"]["intent_output"]["response"]["speech"]["plain"]["speech"]
        print(f"{heard!r} after {wait_s * 1000:.0f} ms -> {reply!r}")
        assert expected in heard.lower()
        sound = await sound_of(tts.async_get_stream(hass, events["tts-end"]["tts_output"]["token"]))
        spoken = await words_in(hass, ids, sound)
        assert len({*words(spoken)} & {*words(reply)}) > len({*words(reply)}) / 2, spoken
    print(f"From the last word to the transcript: median {statistics.median(waits) * 1000:.0f} ms")


async def check_history(hass, ids):
    async def ask(text, conversation_id=None):
        result = await conversation.async_converse(
            hass, text, conversation_id, core.Context(), "en", ids["conversation"]
        )
        reply = result.response.speech["plain"]["speech"]
        print(f"{text!r} -> {reply!r}")
        assert not result.response.error_code
        return reply, result.conversation_id

    _, first = await ask("My dog is called Biscuit.")
    assert "Biscuit" not in (await ask("What is my dog called?"))[0]
    assert "Biscuit" in (await ask("What is my dog called?", first))[0]


async def check_speech(hass, ids):
    """The text's end is held back until sound has come, so only streaming can pass."""
    has_sound = asyncio.Event()

    async def text():
        for word in ("The ", "kitchen ", "window ", "is "):
            yield word
        await has_sound.wait()
        yield "still open."

    [voice] = tts.get_engine_instance(hass, ids["tts"]).async_get_supported_voices("en")
    entity = tts.get_engine_instance(hass, ids["tts"])
    request = tts.TTSAudioRequest("en", {"voice": voice.voice_id}, text())
    chunks = []
    async for chunk in (await entity.async_stream_tts_audio(request)).data_gen:
        if chunks:  # the first is the WAV header
            has_sound.set()
        chunks.append(chunk)
    _, plain = await entity.async_get_tts_audio("The kitchen window is still open.", "en", {})
    for kind, sound in {"streamed": b"".join(chunks), "plain": plain}.items():
        heard = await words_in(hass, ids, sound)
        print(f"{voice.name}, {kind}: {heard!r}")
        assert words(heard) == words("The kitchen window is still open.")


async def main(args):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        detect_end = not args.external_vad
        async with voiced(args.voiced, folder, detect_end) as port, home_assistant(folder) as hass:
            print(f"Home Assistant {const.__version__}")
            async with asyncio.timeout(180 * args.repeat):
                pipeline_id, ids = await add_integration(hass, port)
                await check_pipeline(hass, pipeline_id, ids, detect_end, args.repeat)
                await check_history(hass, ids)
                await check_speech(hass, ids)
    print("Passed.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voiced", help="the command")
    parser.add_argument("--external-vad", action="store_true", help="set detect_end = false")
    parser.add_argument("--repeat", type=int, default=1, help="how often to ask each question")
    logging.basicConfig(level=logging.WARNING)
    asyncio.run(main(parser.parse_args()))
