"""What the words mean. tests/desktop/test_host.py has the real desktop."""

import asyncio

import pytest

from voiced.skills.desktop.interface import Application, Battery, Track, Volume
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import language_file

APPLICATIONS = [
    Application(
        "Firefox ESR",
        "Firefox ESR",
        ("firefox",),
        None,
        (),
        ("Firefox",),
        ("Web Browser", "网络浏览器"),
    ),
    Application("Google Chrome", "Google Chrome", ("chrome",), generic_names=("Web Browser",)),
    Application("Calculator", "计算器", ("calc",), keywords=("arithmetic", "questions")),
    Application("Files", "文件", ("files",), generic_names=("File Manager",)),
    Application("Chess", "国际象棋", ("chess",)),
    Application("Vim", "Vim", ("vim",), needs_terminal=True),
]


class Desktop:
    def __init__(self, calls):
        self.calls, self.level, self.playing, self.song = calls, Volume(50), False, None

    async def volume(self):
        return self.level

    def set_volume(self, wanted):
        self.level = wanted
        self.calls.append("mute" if wanted.muted else wanted.percent)
        return asyncio.ensure_future(self.volume())

    async def is_playing(self):
        return self.playing

    async def press(self, key):
        self.calls.append(key)
        return self.playing

    async def track(self):
        self.calls.append("track")
        return self.song

    def applications(self):
        return APPLICATIONS

    async def launch(self, application):
        self.calls.append(application.command[0])
        return "opened"

    async def lock_screen(self):
        self.calls.append("lock")
        return "locked"

    async def battery(self):
        self.calls.append("battery")
        return Battery(80, "charging")


@pytest.fixture
def desktop(assistant):
    assistant.desktop = Desktop(assistant.calls)
    assistant.restart()
    return assistant.desktop


async def effects(assistant, table, topic=None):
    """The sentences that did something other than their row's key, each from a volume of 50."""
    wrong = {}
    for expected, texts in table.items():
        for text in texts.split(" | "):
            assistant.desktop.level, assistant.follow_up = Volume(50), None
            assistant.calls.clear()
            if await assistant.hears(text, topic) and assistant.outcome.after_reply:
                await assistant.outcome.after_reply()
            if assistant.calls != ([] if expected is None else [expected]):
                wrong[text] = list(assistant.calls)
    return wrong


async def test_the_plain_forms_need_no_classifier(assistant, desktop):
    table = {
        60: "Volume up. | Turn up the music a bit. | Raise the volume, please. | 调大音量 | "
        "音量大一点",
        40: "Turn the volume down a little. | The music is too loud. | 把音乐关小一点 | 音量太大了",
        30: "Set the volume to 30%. | volume thirty percent | Volume 3. | "
        "Lower the volume by 20. | Turn it down to thirty. | 音量调到百分之三十 | "
        "把音量设为30% | 音量30",
        5: "Set the volume to 5%. | volume five percent",
        10: "Set the volume to 10. | Minimum volume. | 音量调到最小",
        100: "Full volume! | Turn it all the way up. | volume to a hundred | "
        "Volume 10 out of 10. | 音量调到一百",
        50: "Half volume. | 音量调到一半",
        "mute": "Mute. | Mute the sound. | Set the volume to zero. | 静音 | 把声音关掉",
        "louder": "Louder. | Turn it up. | Turn your volume up. | Speak up. | 声音大一点 | "
        "大声一点",
        "quieter": "Turn it down. | It's too loud. | Quieter. | 声音小一点",
        "pause": "Pause. | Stop the music. | 暂停 | 把音乐关了",
        "resume": "Play. | Resume. | Play some music. | 继续播放 | 播放音乐",
        "next": "Next. | Skip. | 下一首",
        "previous": "Previous song. | Go back. | 上一首",
        "track": "What's playing? | Which track is this? | 这是什么歌？ | 现在放的是什么",
        "lock": "Lock the screen. | Lock my laptop. | 锁屏 | 把电脑锁上",
        "battery": "Battery level? | How much battery is left? | 电量还有多少 | 还剩多少电",
        "firefox": "Open Firefox. | Start fire fox. | 打开 Firefox | 打开浏览器",
        "chrome": "Launch Chrome.",
        "calc": "Could you open the calculator? | Open the arithmetic app. | 帮我打开计算器",
        "files": "Open the file manager. | Open my files.",
    }
    assert await effects(assistant, table) == {}


async def test_conversation_is_not_captured(assistant, desktop):
    texts = (
        "What is the volume of a sphere? | Open questions in physics. | Open questions. | "
        "How do batteries work? | Play a game with me. | Play chess. | Lock the front door. | "
        "Turn down the job offer. | Don't mute it. | Why is my cat mute? | Start a story. | "
        "Turn up the heating. | Open source | Make it softer. | What does mute mean? | "
        "Run the numbers. | Back pain | Open rm -rf. | 打开思路 | 电池的原理是什么 | "
        "声音的速度是多少"
    )
    assert [text for text in texts.split(" | ") if await assistant.hears(text)] == []


@pytest.mark.parametrize("topic", ["volume", "media", "desktop"])
async def test_any_wording_is_read_under_a_sibling_topic_too(assistant, desktop, topic):
    table = {
        60: "Robo, the volume is way too low for me | 这个音量我听不清",
        40: "I'd prefer the music a touch quieter | 能不能把音乐弄得小声一些",
        70: "Robo, take the volume from 50 to 70 | nudge the volume up by twenty | "
        "我想要音量加百分之二十",
        55: "Robo, nudge the volume up by five",
        "mute": "Robo, put everything on mute | 我要开会了先静音",
        "next": "I'm tired of this song, skip it | 这首不好听换一首",
        "previous": "Robo, I want the song before this one | 我想听上一首",
        "pause": "Robo, halt the podcast a moment | 先别放音乐了",
        "track": "Any idea who sings this tune? | 这首歌是谁唱的",
        "lock": "I'm off to lunch so lock up the computer | 我出去一下帮我锁个屏",
        "battery": "Robo, am I low on battery? | 电脑快没电了吗",
        "calc": "Robo, bring up the calculator | 把计算器打开",
        None: "Turn the TV volume up | Don't turn the volume up | "
        "Lower the volume in ten minutes | "
        "Play the song Yesterday | What is the next song? | Skip ahead 30 seconds | "
        "How do I lock the screen? | Lock the screen in 5 minutes | How is my phone's battery? | "
        "Don't open Firefox | Mute my microphone | 不要静音 | 把电视音量调大 | 播放周杰伦的歌 | "
        "怎么锁屏",
    }
    assert await effects(assistant, table, topic) == {}


async def test_the_voice_is_meant_when_it_is_named(assistant, desktop):
    desktop.playing = True
    table = {
        "louder": "Louder. | I can barely hear you | Could you talk a good deal louder | "
        "你说话太小声了",
        "quieter": "Quieter. | Keep your voice down | 小声一点",
        "slower": "You speak much too fast | 你说得太快了",
        "faster": "You talk too slowly",
        40: "Turn it down. | That's too loud. | 声音小一点 | 太吵了",
    }
    assert await effects(assistant, table, "volume") == {}


async def test_the_volume_stays_within_its_limits(assistant, desktop):
    for before, text, after in [
        (95, "volume up", 100),
        (100, "volume up", 100),
        (130, "volume up", 130),
        (130, "volume down", 100),
        (15, "volume down", 10),
        (4, "volume down", 4),
        (50, "set the volume to 150", 50),
        (50, "set the volume to -20", 50),
        (50, "set the volume to 1,000", 50),
        (50, "turn it down to 8", 50),
        (100, "lower the volume, it is at maximum", 90),
    ]:
        desktop.level = Volume(before)
        await assistant.hears(text, "volume")
        assert (desktop.level.percent, assistant.outcome.succeeded) == (after, after != before)


async def test_a_question_changes_nothing(assistant, desktop):
    for text in ("Is the volume at 100?", "Is it muted?", "静音了吗", "音量是最大吗"):
        assert "50" in await assistant.hears(text, "volume")
    assert assistant.calls == []


async def test_asking_correcting_and_undoing_the_volume(assistant, desktop):
    assert await assistant.hears("Change the volume.") == "To what level?"
    assert await assistant.hears("Seventy.") == "The volume is at 70 percent."
    assert await assistant.hears("No, make it 40.") == "The volume is at 40 percent."
    await assistant.hears("Volume down.")
    assert await assistant.hears("A bit more.") == "The volume is at 20 percent."
    assistant.undo.close()
    assert await assistant.hears("现在音量是多少") == "音量现在是百分之30。"
    assert await assistant.hears("调节音量") == "要调到多少？"
    assert await assistant.hears("八十") == "音量现在是百分之80。"


async def test_muting_waits_for_its_reply_and_unmuting_does_not(assistant, desktop):
    assert await assistant.hears("Mute.") == "Muting the speakers."
    assert desktop.level == Volume(50)
    assert await assistant.outcome.after_reply() == ""
    assert await assistant.hears("Volume down.") == "The speakers are muted."
    assert await assistant.hears("Unmute.") == "The speakers are on again, at 50 percent."
    assert "not muted" in await assistant.hears("Unmute.")
    assert "voiced mute" in await assistant.hears("Mute the microphone.")
    await assistant.hears("Mute.")
    desktop.level = None
    assert "failed" in await assistant.outcome.after_reply()


def test_in_mid_conversation_only_the_music_by_name_is_a_media_key(assistant, desktop):
    def is_taken(text):
        sentence = Sentence(text, follows_chat=True)
        return bool(assistant.skills.match(sentence) or assistant.skills.interpret(sentence))

    assistant.topic = lambda text, follows: "media"

    bare = (
        "Next. | Next one. | Previous. | Go back. | Play. | Resume. | Skip it. | 下一个 | "
        "Skip that part. | Stop there."
    )
    named = (
        "Next song. | Resume the music. | Pause. | What's playing? | 下一首 | 继续播放 | Volume up."
    )
    assert [text for text in bare.split(" | ") if is_taken(text)] == []
    assert [text for text in named.split(" | ") if not is_taken(text)] == []
    assistant.topic = lambda text, follows: None
    assert not any(map(is_taken, ["What's the volume?", "Volume two.", "Start chess."]))


def test_what_cannot_be_undone_waits(assistant, desktop):
    for text in ("Next.", "Mute.", "Volume 0.", "Open Firefox.", "Lock the screen."):
        assert not assistant.skills.match(Sentence(text)).is_reversible
    assert assistant.calls == []


async def test_replies_about_players(assistant, desktop):
    assert await assistant.hears("Pause.") == "I found no media player that can do that."
    for desktop.song, reply in [
        (None, "I found no media player that is playing."),
        (Track("{0}", "Ann", True), "This is {0}, by Ann."),
        (Track("Rain", "", False), "Rain is paused."),
        (Track("", "", True), "Something is playing, but the player does not say what."),
    ]:
        assert await assistant.hears("What's playing?") == reply


async def test_choosing_an_application(assistant, desktop):
    assert await assistant.hears("Open the browser.") == "Which one: Firefox ESR, or Google Chrome?"
    assert await assistant.hears("The Google one.") == "Opened Google Chrome."
    assert await assistant.hears("Open an app.", "desktop") == "Which application?"
    assert await assistant.hears("计算器") == "已打开计算器。"
    assert "no installed application called blender" in await assistant.hears(
        "Open Blender.", "desktop"
    )
    assert "runs in a terminal" in await assistant.hears("Open Vim.")
    assert assistant.calls == ["chrome", "calc"]


async def test_without_a_desktop_or_a_sound_server_only_the_voice_changes(assistant):
    for text in (
        "Pause.",
        "Mute.",
        "Volume 30.",
        "Lock the screen.",
        "Battery status",
        "Open Chess",
    ):
        assert "no desktop" in await assistant.hears(text, "desktop")
    assert await assistant.hears("Volume up.") == "Louder."
    assistant.desktop = Desktop(assistant.calls)
    assistant.desktop.level = None
    assistant.restart()
    assert await assistant.hears("Volume down.") == "Quieter."
    for text in ("Mute.", "Unmute.", "Volume 30.", "Turn the music down.", "What's the volume?"):
        assert "no sound server" in await assistant.hears(text)


@pytest.mark.parametrize("part", ["volume", "media", "desktop", "applications"])
def test_mandarin_has_every_pattern_that_is_not_only_a_piece(part):
    english, mandarin = (language_file(language, part)["patterns"] for language in ("en", "zh"))
    assert english.keys() - mandarin.keys() <= {"numeral", "the", "song"}
    assert all(patterns("zh", part)[name] for name in mandarin)
