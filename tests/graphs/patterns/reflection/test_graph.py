import unicodedata

import pytest

from support.acting import carry_out, order, play, written
from support.engine import open_engine
from support.files import read_tree, write_files
from support.replies import ACCEPT, object_to

ESSAY = (
    "# Title\r\n\r\nFirst stays.\r\n\r\nThe second one is far too long for anybody.\r\n\r\nThird  stays.\r\n"
)


WRITE, REVISE = order("write_text"), order("rewrite_text")


def limit(quote, bound, number, unit):
    """The work order, and the model's reading of the length that it notes."""
    reading = {"quote": quote, "bound": bound, "number": number, "unit": unit}
    return order("write_text", length=f"{number} {unit}"), [reading]


def rule(phrase, rule):
    return {"phrase": phrase, "rule": rule}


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
    play(ollama, WRITE, *script)
    answer, engine = await reflect(workspace)
    assert answer == best
    assert why in engine.of("draft_chosen")[0]["message"]


async def test_code_counts_and_a_schema_enforces_the_count(ollama, workspace):
    play(
        ollama,
        *limit("three paragraphs", "exactly", 3, "paragraphs"),
        "Only one.",
        {"paragraphs": ["One.", "Two.", "Three."]},
        ACCEPT,
    )
    answer, engine = await reflect(workspace, "Write three paragraphs about tea")
    assert engine.of("critique")[0]["problems"] == ["It must have exactly 3 paragraphs, and it has 1."]
    assert answer == "One.\n\nTwo.\n\nThree."


async def test_a_revision_that_is_still_too_long_loses_sentences_but_no_required_word(ollama, workspace):
    needs = *limit("under 8 words", "at most", 8, "words"), rule("milk", "must appear")
    play(ollama, *needs, "Tea is good. It is warm and sweet. Add milk.")
    answer, _ = await reflect(workspace, 'Write on tea in under 8 words. Include "milk".')
    assert answer == "Tea is good. Add milk."


async def test_a_revision_that_is_still_too_short_gains_sentences_but_no_repeats(ollama, workspace):
    first, more = "Tea is good for you.", "It warms you on cold days."
    needs = limit("at least 8 words", "at least", 8, "words")
    play(ollama, *needs, first, {"sentence": first}, {"sentence": more})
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
    rules = {"A": "must not appear", "S": "must start the text", "E": "must end the text", "U": "must appear"}
    play(
        ollama, WRITE, rule(need.split('"')[1], rules[need[0]]), "Cats nap. Dr. Lee can catch cats!", *replies
    )
    assert (await reflect(workspace, f"Write on naps. {need}"))[0] == mended


@pytest.mark.parametrize(("task", "drafts"), [("차에 대해 써 줘", 2), ("차에 대해 영어로 써 줘", 1)])
async def test_a_draft_must_be_in_the_requests_language_unless_it_names_one(ollama, workspace, task, drafts):
    script = ["Tea is good.", "차는 좋습니다."][:drafts]
    play(ollama, order("write_text", "Write on tea" + " in English" * (drafts == 1)), *script)
    assert (await reflect(workspace, task))[0] == script[-1]


async def test_a_draft_that_repeats_the_request_is_at_fault(ollama, workspace):
    play(ollama, WRITE, "Write a note about tea. Yes.", "Tea is good.", ACCEPT)
    assert (await reflect(workspace, "Write a note about tea"))[0] == "Tea is good."


async def test_a_revision_may_not_invent_figures(ollama, workspace):
    play(ollama, WRITE, "Tea is old.", object_to("Vague."), "Tea dates from 2737.", "Tea is ancient.", ACCEPT)
    answer, engine = await reflect(workspace)
    assert "2737" in engine.of("critique")[1]["problems"][0]
    assert answer == "Tea is ancient."


@pytest.mark.parametrize("task", ["Shorten paragraph two of essay.md", "essay.md의 두 번째 문단을 줄여 줘"])
async def test_one_paragraph_of_a_file_changes_and_every_other_byte_stays(ollama, workspace, task):
    (workspace / "essay.md").write_bytes(ESSAY.encode())
    play(ollama, REVISE, {"paragraph": "2"}, "Short now.")
    await reflect(workspace, task, approve="edits")
    expected = ESSAY.replace("The second one is far too long for anybody.", "Short now.")
    assert (workspace / "essay.md").read_bytes() == expected.encode()


async def test_the_last_draft_is_revised_then_saved_word_for_word(ollama, workspace):
    play(ollama, WRITE, "One stays.\n\nTwo is much too long.", REVISE, {"paragraph": "2"}, "Two.")
    async with open_engine(workspace, graph="reflection") as engine:
        await engine.ask("Write about tea")
        await engine.ask("Shorten the second paragraph")
        engine.send("save", path="tea.md")
        engine.answer(await engine.until("approval_requested"), "approve")
        await engine.until("session_finished")
    assert (workspace / "tea.md").read_text() == "One stays.\n\nTwo.\n"
    assert len(written(ollama)) == 2


@pytest.mark.parametrize("mode", ["edits", "none"])
async def test_a_task_that_asks_for_saving_goes_through_the_gate(ollama, workspace, mode):
    play(ollama, WRITE, "Tea.", ACCEPT)
    answer, _ = await reflect(workspace, "Write about tea and save it as tea.md", approve=mode)
    assert (workspace / "tea.md").exists() == ("Saved to `tea.md`" in answer) == (mode == "edits")


async def test_the_user_can_criticise_and_then_accept_an_earlier_draft(ollama, workspace):
    play(ollama, WRITE, "A.", ACCEPT, "B.", ACCEPT)
    async with open_engine(workspace, graph="reflection", reflection={"pause": True}) as engine:
        engine.answer(await engine.ask("Write", until="approval_requested"), "respond", "Mention milk")
        engine.answer(await engine.until("approval_requested"), "accept", "1")
        assert (await engine.until("session_finished"))["summary"] == "A."
    assert "Mention milk" in written(ollama)[1]


async def test_the_users_edit_is_the_result(ollama, workspace):
    play(ollama, WRITE, "A.", ACCEPT)
    async with open_engine(workspace, graph="reflection", reflection={"pause": True}) as engine:
        engine.answer(await engine.ask("Write", until="approval_requested"), "edit", "Mine.")
        assert (await engine.until("session_finished"))["summary"] == "Mine."


@pytest.mark.parametrize(
    ("task", "reading", "words", "problem"),
    [
        ("not more than 100 words", ("at most", 100, "words"), 101, "at most 100 words"),
        ("not more than 100 words", ("at most", 100, "words"), 3, None),
        ("a 1,500-word essay", ("about", 1500, "words"), 500, "at least 1200 words"),
        ("no more than 1,000 characters", ("at most", 1000, "characters"), 3, None),
        ("a story about two characters", ("exactly", 2, "characters"), 3, None),
        ("a 1,500-word essay", ("about", 500, "words"), 3, None),
    ],
)
async def test_a_length_counts_only_as_the_request_bears_it_out(
    ollama, workspace, task, reading, words, problem
):
    play(ollama, *limit(task, *reading), " ".join(["tea"] * words))
    _, engine = await reflect(workspace, f"On tea, write {task}", reflection={"rounds": 1})
    problems = engine.of("critique")[0]["problems"]
    assert problem in problems[0] if problem else not problems


async def test_a_word_that_is_ruled_out_is_not_required(ollama, workspace):
    play(ollama, WRITE, rule("love", "must not appear"), "Tea is warm.")
    _, engine = await reflect(workspace, 'Write a poem that does not include "love"')
    assert [event["accepted"] for event in engine.of("critique")] == [True]


async def test_a_requirement_at_the_end_of_a_long_request_counts(ollama, workspace):
    play(ollama, WRITE, rule("milk", "must appear"), "Tea is warm.")
    _, engine = await reflect(workspace, "Write on tea. " + "It is for my aunt. " * 60 + 'Include "milk".')
    assert engine.of("critique")[0]["problems"] == ['It must contain "milk".']


async def test_shorter_gives_the_shorter_draft(ollama, workspace):
    long = "Tea is a warm drink that many people enjoy on cold days."
    play(ollama, WRITE, long, order("rewrite_text", length="shorter"), long[:-1] + "!", "Tea is warm.")
    finished, _ = await carry_out(workspace, "Write about tea", "shorter", graph="reflection")
    assert finished["summary"] == "Tea is warm."


async def test_a_text_about_a_file_leaves_that_file_alone(ollama, workspace):
    write_files(workspace, {"essay.md": ESSAY})
    play(ollama, WRITE, "It needs an ending.")
    finished, _ = await carry_out(workspace, "Write a review of essay.md with ideas to improve it")
    assert (finished["summary"], read_tree(workspace)) == (
        "It needs an ending.",
        {"essay.md": ESSAY.encode()},
    )


@pytest.mark.parametrize("graph", ["supervisor", "agent"])
@pytest.mark.parametrize("repeated", ["", "Tea is warm.\n\n"])
async def test_an_addition_goes_after_the_text_that_was_read(ollama, workspace, graph, repeated):
    write_files(workspace, {"essay.md": "Tea is warm.\n"})
    addition = f"{repeated}So drink it."
    play(ollama, order("add_to_document"), addition, {"text_to_add": addition})
    await carry_out(workspace, "Write a conclusion and put it in essay.md", graph=graph)
    assert (workspace / "essay.md").read_text() == "Tea is warm.\n\nSo drink it.\n"
    assert "Tea is warm." in ollama.prompt()


@pytest.mark.parametrize("graph", ["supervisor", "reflection"])
async def test_each_named_file_is_proofread(ollama, workspace, graph):
    write_files(workspace, {"a.md": "Teh cat.\n", "b.md": "Teh dog.\n"})
    play(ollama, REVISE, "The cat.", "The dog.")
    finished, _ = await carry_out(workspace, "Proofread a.md and b.md", graph=graph)
    assert (finished["status"], read_tree(workspace)) == (
        "success",
        {"a.md": b"The cat.\n", "b.md": b"The dog.\n"},
    )


@pytest.mark.parametrize(
    ("stored", "typed"),
    [("ignored.md",) * 2, ("my notes.md",) * 2, (unicodedata.normalize("NFD", "회의록.md"), "회의록.md")],
)
async def test_the_named_file_is_the_one_that_is_proofread(ollama, workspace, stored, typed):
    write_files(workspace, {".gitignore": "ignored.md\n", "notes.md": "Teh dog.\n", stored: "Teh cat.\n"})
    before = read_tree(workspace)
    play(ollama, REVISE, "The cat.")
    await carry_out(workspace, f"Proofread {typed}")
    assert read_tree(workspace) == before | {stored: b"The cat.\n"}


async def test_a_missing_file_is_named_and_nothing_is_invented(ollama, workspace):
    write_files(workspace, {"notes.md": "Teh dog.\n"})
    play(ollama, REVISE, "The cat.")
    finished, _ = await carry_out(workspace, "Proofread essay.md")
    assert (finished["status"], read_tree(workspace)) == ("failed", {"notes.md": b"Teh dog.\n"})
    assert "no file `essay.md`" in finished["summary"]


async def test_a_draft_is_saved_under_a_name_with_a_space(ollama, workspace):
    play(ollama, WRITE, "Tea.")
    await carry_out(workspace, 'Write a poem and save it as "my poem.md"')
    assert read_tree(workspace) == {"my poem.md": b"Tea.\n"}


async def test_a_proofreading_that_loses_most_of_the_text_is_never_saved(ollama, workspace):
    essay = "\n\n".join(f"Paragraph {n} tells of teh tea." for n in range(60)) + "\n"
    write_files(workspace, {"essay.md": essay})
    play(ollama, REVISE, "Paragraph 0 tells of the tea.")
    finished, _ = await carry_out(workspace, "Proofread essay.md")
    assert (finished["status"], (workspace / "essay.md").read_text()) == ("failed", essay)
    assert len(written(ollama)) > 1


async def test_a_save_that_is_rejected_with_a_reason_is_offered_again_revised(ollama, workspace):
    play(ollama, WRITE, "차는 따뜻하다.", "우유를 넣은 차.")
    async with open_engine(workspace) as engine:
        asked = await engine.ask("차에 대한 시를 tea.md로 저장해줘", until="approval_requested")
        engine.answer(asked, "reject", "우유 얘기도 넣어줘")
        engine.answer(await engine.until("approval_requested"), "approve")
        await engine.until("session_finished", status="success")
    assert (workspace / "tea.md").read_text() == "우유를 넣은 차.\n"
    assert "우유 얘기도 넣어줘" in written(ollama)[1]


async def test_after_a_rejected_save_a_follow_up_revises_the_draft_for_the_same_file(ollama, workspace):
    play(ollama, WRITE, "차는 따뜻하다.", REVISE, "우유를 넣은 차.")
    async with open_engine(workspace) as engine:
        engine.answer(
            await engine.ask("차에 대한 시를 tea.md로 저장해줘", until="approval_requested"), "reject"
        )
        await engine.until("session_finished", status="failed")
        engine.answer(await engine.ask("고쳐서 다시 저장해줘", until="approval_requested"), "approve")
        await engine.until("session_finished", status="success")
    assert (workspace / "tea.md").read_text() == "우유를 넣은 차.\n"
