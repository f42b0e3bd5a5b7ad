import pytest

from support.engine import open_engine
from support.replies import ACCEPT, object_to

ESSAY = (
    "# Title\r\n\r\nFirst stays.\r\n\r\nThe second one is far too long for anybody.\r\n\r\nThird  stays.\r\n"
)


async def reflect(workspace, task="Write about tea", **flags):
    async with open_engine(workspace, graph="reflection", **flags) as engine:
        return (await engine.ask(task))["summary"], engine


@pytest.mark.parametrize(
    ("script", "best", "why"),
    [
        (["A.", object_to("Dull."), "B.", ACCEPT], "B.", "accepted"),
        (["A.", object_to("Dull."), "A."], "A.", "stopped changing"),
        (["A.", object_to("Dull."), "B.", object_to("Dull.")], "A.", "repeated"),
        (["A.", object_to("Dull."), "B.", object_to("Flat."), "In 1773."], "A.", "limit"),
    ],
)
async def test_it_stops_with_the_best_draft(ollama, workspace, script, best, why):
    ollama.script(*script)
    answer, engine = await reflect(workspace)
    assert answer == best
    assert why in engine.of("draft_chosen")[0]["message"]


async def test_code_counts_and_a_schema_enforces_the_count(ollama, workspace):
    ollama.script("Only one.", {"paragraphs": ["One.", "Two.", "Three."]}, ACCEPT)
    answer, engine = await reflect(workspace, "Write three paragraphs about tea")
    assert engine.of("critique")[0]["problems"] == ["It must have exactly 3 paragraphs, and it has 1."]
    assert answer == "One.\n\nTwo.\n\nThree."


async def test_a_revision_that_is_still_too_long_loses_sentences_but_no_required_word(ollama, workspace):
    ollama.script(*["Tea is good. It is warm and sweet. Add milk."] * 2, ACCEPT)
    answer, _ = await reflect(workspace, 'Write on tea in under 8 words. Include "milk".')
    assert answer == "Tea is good. Add milk."


async def test_a_revision_that_is_still_too_short_gains_sentences_but_no_repeats(ollama, workspace):
    first, more = "Tea is good for you.", "It warms you on cold days."
    ollama.script(first, first, {"sentence": first}, {"sentence": more}, ACCEPT)
    assert (await reflect(workspace, "Write on tea in at least 8 words."))[0] == f"{first} {more}"


@pytest.mark.parametrize(
    ("need", "replies", "mended"),
    [
        ('Avoid "cat".', [{"synonym": "cats"}, {"synonym": "pets"}], "Pets nap. Dr. Lee can catch pets!"),
        ('Start with "Often".', [{"sentence": "Often cats nap"}], "Often cats nap. Dr. Lee can catch cats!"),
        ('End with "home".', [{"sentence": "She goes home."}], "Cats nap. She goes home!"),
        ('Use "sun".', [{"sentence": "No."}, {"sentence": "They sun."}], "They sun. Dr. Lee can catch cats!"),
    ],
)
async def test_a_wrong_word_changes_only_its_own_sentence(ollama, workspace, need, replies, mended):
    ollama.script("Cats nap. Dr. Lee can catch cats!", *replies, ACCEPT)
    assert (await reflect(workspace, f"Write on naps. {need}"))[0] == mended


@pytest.mark.parametrize(("task", "drafts"), [("차에 대해 써 줘", 2), ("차에 대해 영어로 써 줘", 1)])
async def test_a_draft_must_be_in_the_requests_language_unless_it_names_one(ollama, workspace, task, drafts):
    script = ["Tea is good.", "차는 좋습니다."][:drafts]
    ollama.script(*script, ACCEPT)
    assert (await reflect(workspace, task))[0] == script[-1]


async def test_a_draft_that_repeats_the_request_is_at_fault(ollama, workspace):
    ollama.script("Write a note about tea. Yes.", "Tea is good.", ACCEPT)
    assert (await reflect(workspace, "Write a note about tea"))[0] == "Tea is good."


async def test_a_revision_may_not_invent_figures(ollama, workspace):
    ollama.script("Tea is old.", object_to("Vague."), "Tea dates from 2737.", "Tea is ancient.", ACCEPT)
    answer, engine = await reflect(workspace)
    assert "2737" in engine.of("critique")[1]["problems"][0]
    assert answer == "Tea is ancient."


@pytest.mark.parametrize("task", ["Shorten paragraph two of essay.md", "essay.md의 두 번째 문단을 줄여 줘"])
async def test_one_paragraph_of_a_file_changes_and_every_other_byte_stays(ollama, workspace, task):
    (workspace / "essay.md").write_bytes(ESSAY.encode())
    ollama.script("Short now.", ACCEPT)
    await reflect(workspace, task, approve="edits")
    expected = ESSAY.replace("The second one is far too long for anybody.", "Short now.")
    assert (workspace / "essay.md").read_bytes() == expected.encode()


async def test_the_last_draft_is_revised_then_saved_word_for_word(ollama, workspace):
    ollama.script("One stays.\n\nTwo is much too long.", ACCEPT, "Two.", ACCEPT)
    async with open_engine(workspace, graph="reflection") as engine:
        await engine.ask("Write about tea")
        await engine.ask("Shorten the second paragraph")
        engine.send("save", path="tea.md")
        engine.answer(await engine.until("approval_requested"), "approve")
        await engine.until("session_finished")
    assert (workspace / "tea.md").read_text() == "One stays.\n\nTwo.\n"
    assert len(ollama.requests) == 4


@pytest.mark.parametrize("mode", ["edits", "none"])
async def test_a_task_that_asks_for_saving_goes_through_the_gate(ollama, workspace, mode):
    ollama.script("Tea.", ACCEPT)
    answer, _ = await reflect(workspace, "Write about tea and save it as tea.md", approve=mode)
    assert (workspace / "tea.md").exists() == ("Saved to tea.md" in answer) == (mode == "edits")


async def test_the_user_can_criticise_and_then_accept_an_earlier_draft(ollama, workspace):
    ollama.script("A.", ACCEPT, "B.", ACCEPT)
    async with open_engine(workspace, graph="reflection", reflection={"pause": True}) as engine:
        engine.answer(await engine.ask("Write", until="approval_requested"), "respond", "Mention milk")
        engine.answer(await engine.until("approval_requested"), "accept", "1")
        assert (await engine.until("session_finished"))["summary"] == "A."
    assert "Mention milk" in ollama.prompt(2)


async def test_the_users_edit_is_the_result(ollama, workspace):
    ollama.script("A.", ACCEPT)
    async with open_engine(workspace, graph="reflection", reflection={"pause": True}) as engine:
        engine.answer(await engine.ask("Write", until="approval_requested"), "edit", "Mine.")
        assert (await engine.until("session_finished"))["summary"] == "Mine."
