import asyncio

import pytest

from support.acting import block, carry_out, order, play
from support.engine import open_engine
from support.ollama import Hold
from support.replies import verdict


def thoughts(engine):
    return {event["text"]: event for event in engine.of("thought")}


async def think(workspace, **tree):
    async with open_engine(workspace, graph="tree", tree=tree) as engine:
        return (await engine.ask("How many?"))["summary"], thoughts(engine)


async def test_agreement_beats_an_outlier_and_duplicates_merge(ollama, workspace):
    ollama.script("Guess.\nIt is 9.", verdict("9"), "Count.\nIt is 7.", verdict("7"))
    ollama.script("count!\nSo, 7 apples.", verdict("7 apples"), "Add.\n$7.00", verdict("$7.00"))
    answer, seen = await think(workspace)
    assert answer == "Add.\n\n$7.00\n\n**Answer: $7.00**"
    assert seen["So, 7 apples."]["parent"] == seen["It is 7."]["parent"]
    assert seen["Count."]["score"] == seen["It is 7."]["score"] > seen["It is 9."]["score"]


async def test_a_wrong_sum_is_corrected_and_what_followed_is_pruned(ollama, workspace):
    ollama.script(
        "So 12 × 12 = 124.\nIt is 124.", "It is 144.", verdict("144"), "Clearly 144.", verdict("144")
    )
    answer, seen = await think(workspace)
    assert seen["So 12 × 12 = 124."]["action"] == "calculate(12 * 12)"
    assert seen["It is 124."]["status"] == "pruned"
    assert "12 * 12 = 144, not 124" in ollama.prompt(1)
    assert answer.endswith("**Answer: 144**")


async def test_a_thought_can_read_a_file(ollama, workspace):
    (workspace / "stock.txt").write_text("five crates")
    ollama.script('Look: read_file("stock.txt")', "Five.", verdict("5"), "It is 5.", verdict("5"))
    await think(workspace)
    assert "five crates" in ollama.prompt(1)


async def test_a_spent_budget_gives_the_best_path_and_says_so(ollama, workspace):
    ollama.script("One.\nTwo.\nThree.")
    answer, seen = await think(workspace, budget=2)
    assert answer.startswith("One.\n\nTwo.\n\n(The budget of 2 thoughts ran out")
    assert "Three." not in seen


async def test_the_user_can_prune_and_explore(ollama, workspace):
    ollama.script("Left.\nIt is 1.", verdict("1"), held := Hold(rest="Right.\nIt is 2."), verdict("2"))
    ollama.script("Surely 2.", verdict("2"))
    async with open_engine(workspace, graph="tree") as engine:
        engine.send("send", text="How many?")
        await asyncio.to_thread(held.reached.wait, 30)
        left = await engine.until("thought", text="Left.")
        engine.send("prune", thought=left["id"])
        engine.send("explore", thought=left["id"].replace(".1", ".3"))
        await engine.query("log")
        held.release.set()
        await engine.until("session_finished")
    seen = thoughts(engine)
    assert seen["It is 1."]["status"] == "pruned"
    assert seen["Surely 2."]["parent"] == seen["Right."]["id"]


async def test_marks_left_over_from_training_are_not_thoughts(ollama, workspace):
    ollama.script("Count.\n#### 7\nThe answer is: 7", verdict("7"), "That makes seven.", verdict("3 + 4 = 7"))
    _, seen = await think(workspace)
    assert list(seen) == ["How many?", "Count.", "The answer is: 7", "That makes seven."]


@pytest.mark.parametrize("answer", ["unknown", ""])
async def test_a_figure_that_a_line_rules_out_gets_no_vote(ollama, workspace, answer):
    ollama.script("Try five.\nSo x is not 5", verdict(answer), "It is 5.", verdict("5"))
    play(ollama, "Surely 6.", "Plainly 6.", "Again 6.", *[verdict("6")] * 3)
    assert (await think(workspace))[0].endswith("**Answer: 6**")


async def test_two_programs_that_agree_settle_a_sum_whatever_result_the_model_claims(ollama, workspace):
    play(ollama, order("calculate"), block("each = 6 / 4\nanswer = each * 10"), "answer = 10 * 6 / 4 = 14")
    finished, _ = await carry_out(workspace, "If 4 pens cost $6, what do 10 cost?")
    assert ("**Answer: 15" in finished["summary"], finished["checked"], len(ollama.requests)) == (
        True,
        True,
        3,
    )


async def test_a_sum_is_worked_out_by_code_and_checked_against_words(ollama, workspace):
    program = block("each = 6 / 4\nanswer = each * 10")
    play(ollama, order("calculate"), program, "That makes 15.", verdict("15"), verdict("15"))
    finished, engine = await carry_out(workspace, "If 4 pens cost $6, what do 10 cost?")
    assert "each = 6 / 4 = 1.5" in thoughts(engine)
    assert ("**Answer: 15" in finished["summary"], finished["checked"]) == (True, True)
