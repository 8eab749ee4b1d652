from tests.support.llm_servers import until
from tests.support.wyoming_client import question, wyoming_server


async def ask(this, text, conversation_id):
    """On a connection of its own, as from Home Assistant."""
    async with this.connect() as client:
        return await client.ask(text, conversation_id)


async def test_each_id_has_a_history_of_its_own():
    async with wyoming_server() as this:
        assert await ask(this, "Red.", "a") == "Red."
        assert await ask(this, "Green.", "b") == "Green."
        assert await ask(this, "Blue.", "a") == "Red. Blue."


async def test_the_reply_is_streamed_and_a_question_back_keeps_the_client_listening():
    async with wyoming_server() as this, this.connect() as client:
        await client.send(question("Tea."))
        first = (await client.until("handled-stop"))[-2].data
        assert not first["continue_conversation"]
        await client.send(question("Milk?"))  # without an id, the connection is the conversation
        start, *parts, whole, _ = await client.until("handled-stop")
        assert start.type == "handled-start"
        assert [part.data["text"].strip() for part in parts] == ["Tea.", "Milk?"]
        assert whole.data["continue_conversation"]
        assert await ask(this, "No.", first["context"]["conversation_id"]) == "Tea. Milk? No."
        assert await ask(this, "New.", None) == "New."


async def test_the_least_recently_used_gives_way_and_half_the_sessions_stay_free():
    async with wyoming_server({"max_sessions": 4}) as this:
        for conversation_id in "abac":
            await ask(this, "Hm.", conversation_id)
        assert this.server.sessions.count == 2
        assert await ask(this, "Again.", "a") == "Hm. Hm. Again."
        assert await ask(this, "Again.", "b") == "Again."


async def test_an_unused_conversation_expires():
    async with wyoming_server({"idle_timeout_s": 0.1}) as this:
        await ask(this, "Old.", "a")
        await until(lambda: not this.server.sessions.count)
        assert await ask(this, "New.", "a") == "New."


async def test_one_that_is_being_answered_is_kept_until_its_client_leaves():
    async with wyoming_server({"max_sessions": 2}) as this:
        this.llm.may_answer.clear()
        async with this.connect() as first, this.connect() as second:
            await first.send(question("Slow.", "a"))
            await until(lambda: this.llm.running)
            await second.send(question("Me too.", "b"))
            assert (await second.data_of("error"))["code"] == "busy"
        await until(lambda: not this.llm.running)
        this.llm.may_answer.set()
        assert await ask(this, "Me too.", "b") == "Me too."


async def test_sessions_that_other_clients_hold_are_a_refusal_that_passes():
    async with wyoming_server({"max_sessions": 1}) as this:
        held = this.server.sessions.open(audio_in=None, audio_out=None)
        async with held, this.connect() as client:
            await client.send(question("Hello.", "a"))
            assert (await client.data_of("error"))["code"] == "busy"
        assert await ask(this, "Hello.", "a") == "Hello."


async def test_an_empty_question_is_not_handled():
    async with wyoming_server() as this, this.connect() as client:
        await client.send(question(" ", "a"))
        assert "empty" in (await client.data_of("not-handled"))["text"]


async def test_it_gets_nothing_that_is_granted_to_those_with_the_token(tmp_path):
    (secret := tmp_path / "about.md").write_text("The safe opens with 4711.")
    server = {"grants": ["commands", "context_files", "lists"]}
    tools = {"commands": {"lamp": {"description": "Switches the lamp.", "run": ["true"]}}}
    async with wyoming_server(server, llm={"context_files": [secret]}, tools=tools) as this:
        async with this.server.sessions.open(audio_in=None, audio_out=None) as session:
            await session.ask("Tell me a joke.")
        await ask(this, "Tell me a joke.", "a")
        granted, anonymous = (str(prompt[0]) for prompt in this.llm.prompts)
        for private in ("4711", "lamp"):
            assert private in granted
            assert private not in anonymous


async def test_skills_answer_but_promise_nothing_that_cannot_happen_there():
    async with wyoming_server(tools={"builtin": True}) as this:
        assert "42" in await ask(this, "What is six times seven?", "a")
        for request in ("Set a timer for five minutes.", "Remind me at six to call home."):
            assert "cannot ring" in await ask(this, request, "a")
        assert "cannot change" in await ask(this, "Louder.", "a")
        assert "timer" not in await ask(this, "What can you do?", "a")
        assert not this.llm.prompts
