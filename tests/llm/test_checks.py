import pytest

from tests.support.llm_servers import closed_url
from voiced.config.sections.llm import LlmSettings
from voiced.llm.checks import checks


@pytest.mark.parametrize("caching", [True, False])
async def test_a_cache_is_recognised_from_timings_alone(server, caching):
    server.rewinds = caching
    findings = {f.subject: f.ok async for f in checks(LlmSettings(url=server.url))}
    assert findings == {"language model": True, "prompt cache": caching, "cold load": True}


async def test_a_dead_server_is_a_finding_with_a_remedy():
    with closed_url() as url:
        (finding,) = [finding async for finding in checks(LlmSettings(url=url))]
    assert not finding.ok
    assert finding.remedy == "start it or correct llm.url."
