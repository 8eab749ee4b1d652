import pytest

from tests.support.realtime import connected, scripted_server


@pytest.fixture
async def served():
    async with scripted_server() as this:
        yield this


@pytest.fixture
async def client(served):
    async with connected(served) as this:
        yield this
