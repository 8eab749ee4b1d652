import pytest

from tests.support.server import stand_in_server
from voiced.server.sessions import BusyError


async def test_a_session_past_the_limit_is_refused_until_one_ends():
    async with stand_in_server(server={"max_sessions": 1}) as this:
        sessions = this.server.sessions
        async with sessions.open(audio_in=None, audio_out=None):
            with pytest.raises(BusyError, match=r"server\.max_sessions"):
                async with sessions.open(audio_in=None, audio_out=None):
                    pass
        async with sessions.open(audio_in=None, audio_out=None) as session:
            assert (await session.ask("Why?")).reply
