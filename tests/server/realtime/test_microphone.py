"""How a client's audio is dated, on a virtual clock."""

import asyncio

import numpy as np
import pytest

from tests.support.realtime import RATE
from voiced.server.realtime.microphone import SocketInput

pytestmark = pytest.mark.looptime

PACKET_S = 0.02


async def dates(waits):
    """Of the frames of one packet after each wait, counted from the last packet's arrival."""

    async def read():
        async for frame in microphone.frames():
            times.append(frame.at)

    microphone, times = SocketInput(), []
    reading = asyncio.create_task(read())
    for wait in waits:
        await asyncio.sleep(wait)
        await microphone.append(bytes(2 * round(PACKET_S * RATE)))
    reading.cancel()
    return np.array(times) - asyncio.get_running_loop().time()


@pytest.mark.parametrize("then", [[0] * 9, [PACKET_S] * 50], ids=["in a burst", "as late"])
async def test_a_late_packet_makes_no_pause(then):
    times = await dates([*[PACKET_S] * 5, 0.2, *then])
    assert np.diff(times).max() < 0.015
    assert times[-1] == pytest.approx(0, abs=0.011)


async def test_a_client_that_stops_sending_has_paused():
    assert np.diff(await dates([PACKET_S, PACKET_S, 3])).max() == pytest.approx(3, abs=0.02)
