"""The everyday jobs, where code leads the model through each step."""

import errno
import json
import math
import os
import sys
from pathlib import Path

import pytest

from agent_tui_agents.tools import editing
from support.acting import Pick, block, carry_out, job, order, play, written
from support.engine import open_engine
from support.files import read_tree, write_files
from support.ollama import Raw, chunk, done
from support.replies import call, with_tools

CONFIG = "PORT = 80\n" + "".join(f"OPTION_{n} = {n}\n" for n in range(100, 160)) + "TIMEOUT = 30\n"
CART = """class Cart:
    def __init__(self):
        self.items = []

    def add(self, price):
        self.items.append(price)


def ship_cost(weight):
    return weight * 2
"""
SALES = "region,amount\nNorth,10\nSouth,5\nNorth,32\n"
SET = order("change_value", "Set TIMEOUT to 60 in cfg.py")
both = pytest.mark.parametrize("graph", ["agent", "supervisor"])


@pytest.fixture(autouse=True)
def project(workspace, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    write_files(workspace, {"cfg.py": CONFIG, "cart.py": CART, "sales.csv": SALES})


@pytest.fixture
def changes(project, workspace):
    """Gives the files that differ from the project's first state, with their text."""
    before = read_tree(workspace)

    def differing():
        now = read_tree(workspace)
        paths = (path for path in before | now if before.get(path) != now.get(path))
        return {path: now.get(path, b"").decode() for path in paths if "cache" not in path}

    return differing


@both
@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the timeout?", "TIMEOUT is 30"),
        ("타임아웃이 몇 초야?", "30초입니다"),
        ("¿Cuánto esperamos?", "Son 30"),
    ],
)
async def test_an_answer_cites_the_line_that_bears_it_out(ollama, workspace, graph, question, answer):
    play(ollama, order("answer_question", "What is the timeout?"), f"{answer}.")
    finished, _ = await carry_out(workspace, question, graph=graph)
    assert (finished["summary"], finished["checked"]) == (f"{answer} [cfg.py:62].", True)


async def test_an_invented_answer_is_not_given(ollama, workspace):
    play(ollama, order("answer_question", "What is the timeout?"), "TIMEOUT is 45.")
    finished, _ = await carry_out(workspace, "What is the timeout?")
    assert (finished["status"], "45" in finished["summary"]) == ("failed", False)


@both
@pytest.mark.parametrize(
    "question",
    ["What happens if you run `rm cart.py`?", "How do you change TIMEOUT in cfg.py?", "Sum up cart.py"],
)
async def test_a_question_changes_nothing_whatever_the_model_tries(
    ollama, workspace, changes, graph, question
):
    tries = call("execute", command="rm cart.py"), call("edit_file", path="cfg.py", old="= 30", new="= 9")
    play(ollama, order("explain", question), *tries, "It would be 999.")
    _, engine = await carry_out(workspace, question, graph=graph)
    assert (changes(), {event["tool"] for event in engine.of("tool_started")} - {"read_file"}) == ({}, set())


async def test_totals_come_from_a_query_and_a_wrong_query_is_tried_again(ollama, workspace):
    sql = "SELECT region, SUM({}) AS total FROM sales GROUP BY region"
    play(ollama, order("tally_csv"), block(sql.format("price")), block(sql.format("amount")))
    finished, _ = await carry_out(workspace, "Total by region in sales.csv")
    assert "| North | 42 |\n| South | 5 |" in finished["summary"] and finished["checked"]


async def test_a_sentence_that_misstates_a_result_gives_way_to_the_result(ollama, workspace):
    play(ollama, order("tally_csv"), block("SELECT SUM(amount) FROM sales"), "The total is 50.")
    finished, _ = await carry_out(workspace, "Total in sales.csv")
    assert ("47" in finished["summary"], "50" in finished["summary"]) == (True, False)


@both
async def test_one_setting_changes_and_every_other_byte_stays(ollama, workspace, changes, graph):
    play(with_tools(ollama), SET, block("TIMEOUT = 60"))
    finished, engine = await carry_out(workspace, "Set TIMEOUT to 60 in @cfg.py", graph=graph)
    assert (changes(), finished["checked"]) == ({"cfg.py": CONFIG.replace("= 30", "= 60")}, True)
    assert [event["tool"] for event in engine.of("tool_finished")] == ["read_file", "edit_file"]
    assert not any(request.get("tools") for request in ollama.requests)


@pytest.mark.parametrize("replies", [["PORT = 8080\nTIMEOUT = 60"], ["PORT = 8080", "TIMEOUT = 60"]])
async def test_settings_far_apart_both_change_in_one_diff(ollama, workspace, changes, replies):
    play(ollama, order("change_value", "Set PORT to 8080 and TIMEOUT to 60"), *map(block, replies))
    _, engine = await carry_out(workspace, "Set PORT to 8080 and TIMEOUT to 60 in cfg.py")
    assert changes() == {"cfg.py": CONFIG.replace("= 80", "= 8080").replace("= 30", "= 60")}
    assert [event["tool"] for event in engine.of("tool_finished") if event["tool"] != "read_file"] == [
        "edit_file"
    ]


async def test_settings_that_are_read_as_two_jobs_both_change(ollama, workspace, changes):
    jobs = [job("change_value", "Set PORT to 8080"), job("change_value", "Set TIMEOUT to 60")]
    play(ollama, jobs, block("PORT = 8080"), block("TIMEOUT = 60"))
    await carry_out(workspace, "Set PORT to 8080 and TIMEOUT to 60 in cfg.py")
    assert changes() == {"cfg.py": CONFIG.replace("= 80", "= 8080").replace("= 30", "= 60")}


async def test_half_an_edit_is_a_failure_that_names_the_other_half(ollama, workspace):
    play(ollama, order("change_value"), block("PORT = 8080"))
    finished, _ = await carry_out(workspace, "Set PORT to 8080 and TIMEOUT to 60 in cfg.py")
    assert finished["status"] == "failed"
    assert "60" in finished["summary"] or "TIMEOUT" in finished["summary"]


async def test_the_end_of_a_long_request_counts(ollama, workspace, changes):
    play(ollama, SET, block("TIMEOUT = 60"))
    await carry_out(workspace, "Some callers are slow. " * 40 + "Set TIMEOUT to 60 in cfg.py")
    assert changes() == {"cfg.py": CONFIG.replace("= 30", "= 60")}


@pytest.mark.parametrize(
    "damaged", ["", "def ship_cost(weight):\n    return (3", "def ship_cost(weight):\n    return 3 * rate"]
)
async def test_a_damaged_rewrite_is_tried_again(ollama, workspace, changes, damaged):
    play(
        ollama,
        order("change_behavior"),
        damaged and block(damaged),
        block("def ship_cost(weight):\n    return weight * 3"),
    )
    await carry_out(workspace, "Make ship_cost multiply by 3")
    assert changes() == {"cart.py": CART.replace("* 2", "* 3")}


@both
async def test_a_method_is_added_to_its_class(ollama, workspace, changes, graph):
    play(ollama, order("add_function"), block("def item_count(self):\n    return len(self.items)"))
    await carry_out(workspace, "Add item_count to Cart", graph=graph)
    method = "\n    def item_count(self):\n        return len(self.items)\n"
    assert changes() == {"cart.py": CART.replace("(price)\n", f"(price)\n{method}")}


async def test_a_new_file_can_draw_on_one_that_exists(ollama, workspace, changes):
    play(ollama, order("write_text", creates="notes.md"), block("- ship_cost"))
    await carry_out(workspace, "Create notes.md with the functions of cart.py", graph="agent")
    assert changes() == {"notes.md": "- ship_cost\n"}
    assert "def ship_cost" in written(ollama)[0]


async def test_a_rename_reaches_every_use_under_one_approval(ollama, workspace, changes):
    user = "from cart import ship_cost\n\nprint(ship_cost(1))\n"
    write_files(workspace, {"main.py": user})
    play(ollama, order("rename_identifier"))
    async with open_engine(workspace) as engine:
        engine.answer(
            await engine.ask("Rename ship_cost to postage_for in cart.py", until="approval_requested"),
            "approve",
        )
        await engine.until("session_finished", status="success")
    old = {"cart.py": CART, "main.py": user}
    assert changes() == {path: text.replace("ship_cost", "postage_for") for path, text in old.items()}


async def test_renaming_what_does_not_exist_changes_nothing(ollama, workspace, changes):
    play(ollama, order("rename_identifier"))
    finished, _ = await carry_out(workspace, "Rename tax_due to tax_owed")
    assert (finished["status"], "tax_due" in finished["summary"], changes()) == ("failed", True, {})


async def test_a_new_test_is_run_on_a_copy_and_offered_only_once_it_passes(ollama, workspace, changes):
    test = "def test_ship_cost():\n    assert ship_cost(2) == {}"
    play(ollama, order("write_test"), block(test.format(5)), block(test.format(4)))
    finished, engine = await carry_out(workspace, "Write a test for ship_cost")
    runs = [
        (event["tool"], event["ok"]) for event in engine.of("tool_finished") if event["tool"] != "read_file"
    ]
    assert (runs, finished["checked"]) == ([("test", False), ("test", True), ("write_file", True)], True)
    assert changes() == {"test_cart.py": f"from cart import ship_cost\n\n\n{test.format(4)}\n"}


@pytest.mark.parametrize(("expected", "report"), [(4, "passes"), (5, "tests/test_cart.py::test_cost")])
async def test_the_tests_are_run_the_projects_way_and_only_reported(ollama, workspace, expected, report):
    test = f"from cart import ship_cost\n\n\ndef test_cost():\n    assert ship_cost(2) == {expected}\n"
    write_files(workspace, {"tests/test_cart.py": test})
    play(ollama, order("run_tests", "Run the tests"))
    finished, engine = await carry_out(workspace, "Run the tests and tell me how it went")
    assert (finished["status"], report in finished["summary"]) == ("success", True)
    assert ((workspace / "cart.py").read_text(), engine.of("attempt_started")) == (CART, [])


@both
async def test_given_commands_all_run_as_they_are_and_their_changes_are_named(
    ollama, workspace, changes, graph
):
    play(ollama, [job("run_command", "Run `touch one`"), job("run_command", "Run `touch two`")])
    finished, _ = await carry_out(workspace, "Run `touch one`, then run `touch two`", graph=graph)
    assert (changes(), finished["checked"]) == ({"one": "", "two": ""}, True)
    assert "`one`, `two`" in finished["summary"]


async def test_a_command_that_is_only_described_is_written_by_the_model(ollama, workspace, changes):
    play(ollama, order("run_command"), {"command": "touch marker"})
    await carry_out(workspace, "Leave an empty marker here")
    assert changes() == {"marker": ""}


async def test_a_failed_command_is_reported_by_code_and_stops_the_next(ollama, workspace, changes):
    play(ollama, order("run_command"), "It passed.")
    finished, _ = await carry_out(workspace, "Run `exit 3` and `touch two`")
    assert (finished["status"], "3" in finished["summary"], changes()) == ("failed", True, {})
    assert "It passed" not in finished["summary"]


@both
async def test_a_claim_without_an_edit_is_tried_again_and_then_fails(ollama, workspace, changes, graph):
    play(ollama, SET, "I set TIMEOUT to 60.")
    finished, _ = await carry_out(workspace, "Set TIMEOUT to 60 in cfg.py", graph=graph)
    assert (finished["status"], changes(), "I set" in finished["summary"]) == ("failed", {}, False)
    assert len(written(ollama)) > 1


async def test_when_guidance_fails_the_model_may_choose_its_tools(ollama, workspace, changes):
    play(ollama, SET, block("TIMEOUT = ("), call("edit_file", path="cfg.py", old="= 30", new="= 60"))
    finished, engine = await carry_out(workspace, "Set TIMEOUT to 60 in cfg.py", graph="agent")
    assert (finished["status"], changes()) == ("success", {"cfg.py": CONFIG.replace("= 30", "= 60")})
    assert engine.visited().index("act") < engine.visited().index("model")


async def test_a_free_choice_of_tools_does_not_reach_an_unrelated_file(ollama, workspace, changes):
    play(ollama, SET, block("TIMEOUT = ("), call("edit_file", path="cart.py", old="* 2", new="* 60"))
    finished, _ = await carry_out(workspace, "Set TIMEOUT to 60 in cfg.py", graph="agent")
    assert (finished["status"], changes()) == ("failed", {})


@both
async def test_the_fallback_model_is_the_last_resort(ollama, workspace, changes, graph):
    def reply(request):
        able = request["model"] == "big" and not request.get("format")
        return block("TIMEOUT = 60") if able else usual(request)

    ollama.models["big:latest"] = {}
    play(ollama, SET, block("TIMEOUT = ("))
    usual, ollama.fallback = ollama.fallback, reply
    finished, engine = await carry_out(
        workspace, "Set TIMEOUT to 60 in cfg.py", graph=graph, roles={"fallback": {"model": "big"}}
    )
    assert (finished["status"], changes()) == ("success", {"cfg.py": CONFIG.replace("= 30", "= 60")})
    ways = [node for place in engine.visited() if (node := place.rpartition("/")[2]) in ("act", "model")]
    assert (ways[0], ways[-2:]) == ("act", ["model", "act"])


@both
async def test_a_rejections_reason_leads_to_a_new_attempt(ollama, workspace, changes, graph):
    play(ollama, SET, block("TIMEOUT = 60"), block("TIMEOUT = 90"))
    async with open_engine(workspace, graph=graph) as engine:
        asked = await engine.ask("Set TIMEOUT to 60 in cfg.py", until="approval_requested")
        engine.answer(asked, "reject", "Make it 90 after all")
        engine.answer(await engine.until("approval_requested"), "approve")
        await engine.until("session_finished", status="success")
    assert changes() == {"cfg.py": CONFIG.replace("= 30", "= 90")}
    assert "Make it 90 after all" in written(ollama)[1]


@pytest.mark.parametrize(
    ("action", "task"), [("change_value", "Set TIMEOUT to 60"), ("run_command", "Run `touch x`")]
)
async def test_a_bare_rejection_ends_the_job_as_a_failure(ollama, workspace, changes, action, task):
    play(ollama, order(action), block("TIMEOUT = 60"))
    async with open_engine(workspace) as engine:
        engine.answer(await engine.ask(task, until="approval_requested"), "reject")
        await engine.until("session_finished", status="failed")
    assert (changes(), len(engine.of("approval_requested"))) == ({}, 1)


@pytest.mark.parametrize(
    ("action", "task"), [("change_value", "Set TIMEOUT to 60"), ("write_text", "Write a poem in a.md")]
)
async def test_a_full_disk_is_a_failure(ollama, workspace, changes, monkeypatch, action, task):
    def full(*args, **more):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(editing, "write_atomically", full)
    play(ollama, order(action), block("TIMEOUT = 60"))
    finished, _ = await carry_out(workspace, task)
    assert (finished["status"], changes()) == ("failed", {})


async def test_a_definition_is_removed_whole(ollama, workspace, changes):
    play(ollama, order("remove_code"), Pick("all"))
    await carry_out(workspace, "Delete ship_cost")
    assert changes() == {"cart.py": CART.partition("\n\n\n")[0] + "\n"}


async def test_a_reply_that_repeats_the_class_adds_only_its_new_method(ollama, workspace, changes):
    method = "\n    def item_count(self):\n        return len(self.items)\n"
    play(ollama, order("add_function"), block(CART.partition("\n\n\n")[0] + "\n" + method))
    await carry_out(workspace, "Add item_count to Cart")
    assert changes() == {"cart.py": CART.replace("(price)\n", f"(price)\n{method}")}


async def test_a_new_file_outside_the_workspace_is_not_even_tried(ollama, workspace, tmp_path):
    write_files(workspace, {"test_it.py": "def test_it():\n    assert True\n"})
    outside = tmp_path / "tool.py"
    play(ollama, order("create_script", creates=str(outside)), block("print(1)"))
    finished, _ = await carry_out(workspace, f"Create {outside}")
    assert (finished["status"], outside.exists()) == ("failed", False)


async def test_a_link_to_a_secret_reaches_no_prompt_unasked(ollama, workspace):
    write_files(workspace, {".env": "".join(f"TOKEN_{n}=hunter2\n\n" for n in range(400))})
    (workspace / "settings.ini").symlink_to(".env")
    play(ollama, order("answer_question", "What is the token?"))
    finished, _ = await carry_out(workspace, "What is the token in settings.ini?", approve="none")
    assert finished["status"] == "failed"
    assert "hunter2" not in str(ollama.requests)


async def test_a_name_that_the_project_lacks_changes_nothing(ollama, workspace, changes):
    play(ollama, order("change_value", "Set the timeout in playAlarm to 5"), block("TIMEOUT = 5"))
    finished, _ = await carry_out(workspace, "Set the timeout in playAlarm to 5")
    assert (finished["status"], changes()) == ("failed", {})
    assert "playAlarm" in finished["summary"]


async def test_a_job_copied_from_the_examples_is_not_carried_out(ollama, workspace, changes):
    play(ollama, order("change_value", "Set retries to 5"), block("TIMEOUT = 5"))
    finished, _ = await carry_out(workspace, "Good morning")
    assert (finished["status"], changes()) == ("failed", {})


def labelled(action, english, certainty):
    """A work order whose action the model began with that probability."""
    start, end = json.dumps(order(action, english)).split(action)
    odds = [{"token": action, "logprob": math.log(certainty)}]
    return Raw([chunk(start), chunk(action) | {"logprobs": odds}, chunk(end), done()])


@pytest.mark.parametrize(("certainty", "changed"), [(0.3, ["cfg.py"]), (0.9, [])])
async def test_a_statement_is_read_again_only_if_its_label_was_unsure(
    ollama, workspace, changes, certainty, changed
):
    wish = "I think that TIMEOUT would be better at 60"
    ollama.script(labelled("explain", wish, certainty))
    play(ollama, Pick("change"), block("TIMEOUT = 60"))
    await carry_out(workspace, wish)
    assert list(changes()) == changed


async def test_a_label_in_place_of_code_never_reaches_a_file(ollama, workspace, changes):
    play(ollama, SET, json.dumps(SET), block("TIMEOUT = 60"))
    finished, _ = await carry_out(workspace, "Set TIMEOUT to 60 in cfg.py")
    assert changes() == {"cfg.py": CONFIG.replace("TIMEOUT = 30", "TIMEOUT = 60")}
    assert "- TIMEOUT = 30\n+ TIMEOUT = 60" in finished["summary"]


async def test_a_detail_of_new_code_is_not_a_job_of_its_own(ollama, workspace, changes):
    jobs = [job("add_function", "Add count() to Cart"), job("change_behavior", "Return the number of items")]
    play(ollama, jobs, block("def count(self):\n    return len(self.items)"))
    _, engine = await carry_out(workspace, "Add count() to Cart. It returns the number of items")
    assert (len(engine.of("plan")[0]["steps"]), list(changes())) == (1, ["cart.py"])


async def test_one_line_of_a_document_is_found_by_its_rewrite(ollama, workspace, changes):
    notice = "# Passes\n\nApply from the 25th.\n\nCall extension 204 for help.\n"
    write_files(workspace, {"passes.md": notice})
    play(ollama, order("change_value"), {"old_line": "extension 204", "new_line": "extension 311"})
    await carry_out(workspace, "The extension in passes.md is now 311")
    assert changes() == {"passes.md": notice.replace("204", "311")}


async def test_a_change_that_breaks_a_test_for_no_given_reason_is_tried_again(ollama, workspace):
    write_files(
        workspace, {"test_cart.py": "import cart\ndef test_it():\n    assert cart.ship_cost(2) == 4\n"}
    )
    right = "def ship_cost(weight):\n    return abs(weight) * 2"
    play(ollama, order("change_behavior"), block(right.replace("abs", "-")), block(right))
    await carry_out(workspace, "ship_cost should never be negative")
    assert right in (workspace / "cart.py").read_text()


async def test_a_query_may_name_the_file_but_must_read_it(ollama, workspace):
    queries = block("SELECT 99"), block("SELECT SUM(amount) FROM data/sales.csv")
    play(ollama, order("calculate", "Total the amounts"), *queries, "It is 47.")
    finished, _ = await carry_out(workspace, "Total the amounts")
    assert finished["summary"].startswith("It is 47.")


async def test_a_question_about_a_file_is_shown_what_imports_it(ollama, workspace):
    write_files(workspace, {"shop.py": "from cart import Cart\n"})
    play(ollama, order("explain"), "The shop breaks.")
    await carry_out(workspace, "What if I delete cart.py?")
    assert "cart.py is imported by: shop.py" in written(ollama)[0]


async def test_the_quoted_old_text_says_where_to_edit(ollama, workspace, changes):
    asking = 'def ask():\n    return "Repeat it"\n\n\ndef repeat_prompt():\n    return "Sure?"\n'
    write_files(workspace, {"asking.py": asking})
    play(ollama, order("change_behavior"), block('return "Again"'))
    await carry_out(workspace, 'The repeat prompt "Repeat it" should be "Again"')
    assert changes() == {"asking.py": asking.replace("Repeat it", "Again")}


async def test_a_sum_with_no_figures_is_looked_up(ollama, workspace):
    play(ollama, order("calculate", "How long is the timeout?"), "TIMEOUT is 30.")
    finished, _ = await carry_out(workspace, "How long is the timeout?")
    assert finished["summary"] == "TIMEOUT is 30 [cfg.py:62]."


async def test_a_file_whose_name_was_translated_stays_with_its_job(ollama, workspace, changes):
    write_files(workspace, {"안내.md": "어서 오세요.\n"})
    jobs = [
        job("tally_csv", "Total sales.csv"),
        job("add_to_document", "Add to guide.md that parking is free"),
    ]
    play(
        ollama,
        jobs,
        block("SELECT SUM(amount) FROM sales"),
        "47입니다.",
        {"text_to_add": "주차는 무료입니다."},
    )
    await carry_out(workspace, "sales.csv 합계 알려주고 안내.md 끝에 주차 무료라고 추가해줘")
    assert changes() == {"안내.md": "어서 오세요.\n\n주차는 무료입니다.\n"}


@pytest.mark.parametrize(("wish", "changed"), [("question", []), ("order", ["cart.py"])])
async def test_a_question_that_is_labelled_as_a_command_is_read_again(
    ollama, workspace, changes, wish, changed
):
    play(ollama, order("run_command", "Delete cart.py?"), Pick(wish), {"command": "rm cart.py"})
    await carry_out(workspace, "Delete cart.py?")
    assert list(changes()) == changed


async def test_a_setting_that_nobody_gave_a_figure_for_stays(ollama, workspace, changes):
    write_files(workspace, {"fines.py": "FINE_PER_DAY = 35\nFINE_CAP = 900\n"})
    play(ollama, order("change_value"), block("FINE_PER_DAY = 12\nFINE_CAP = 1200"))
    await carry_out(workspace, "The fine cap goes to 1200")
    assert changes() == {"fines.py": "FINE_PER_DAY = 35\nFINE_CAP = 1200\n"}


async def test_a_figure_of_the_question_in_another_unit_is_no_invention(ollama, workspace):
    play(ollama, order("explain", "How would I wait 2 minutes?"), "Set TIMEOUT to 120.")
    finished, _ = await carry_out(workspace, "How would I make the timeout 2 minutes?")
    assert (finished["status"], finished["summary"][:18]) == ("success", "Set TIMEOUT to 120")


async def test_a_value_is_not_written_over_what_the_caller_passes(ollama, workspace, changes):
    play(ollama, order("change_behavior"), block("def ship_cost(weight):\n    return 9"))
    finished, _ = await carry_out(workspace, "Shipping should cost 9 by weight in cart.py")
    assert (finished["status"], changes()) == ("failed", {})


async def test_a_test_that_only_names_an_error_asserts_nothing(ollama, workspace, changes):
    play(
        ollama, order("write_test"), block("def test_it():\n    pytest.raises(ValueError)\n    ship_cost(1)")
    )
    finished, _ = await carry_out(workspace, "Write a test for ship_cost")
    assert (finished["status"], changes()) == ("failed", {})


async def test_a_question_that_its_sense_turns_into_an_order_changes_nothing(ollama, workspace, changes):
    play(ollama, SET, Pick("question"), block("TIMEOUT = 60"))
    await carry_out(workspace, "Where would I set TIMEOUT to 60? Only tell me")
    assert changes() == {}


async def test_a_new_name_for_a_named_file_is_added_whatever_the_label(ollama, workspace, changes):
    play(ollama, order("add_to_existing_code"), block("def to_cents(price):\n    return price * 100"))
    await carry_out(workspace, "cart.py should have to_cents too")
    assert "def to_cents" in changes()["cart.py"]


@pytest.mark.parametrize(
    ("action", "wrong", "right"),
    [
        ("add_to_existing_code", '{"tea": 70}', '{"tea": 40, "milk": 70}'),
        ("change_value", '{"tea": 70, "milk": 85}', '{"tea": 70}'),
    ],
)
async def test_no_other_figure_goes_or_comes(ollama, workspace, changes, action, wrong, right):
    write_files(workspace, {"menu.py": 'MENU_PRICES = {"tea": 40}\n'})
    play(ollama, order(action), block(f"MENU_PRICES = {wrong}"), block(f"MENU_PRICES = {right}"))
    await carry_out(workspace, "MENU_PRICES needs 70")
    assert changes() == {"menu.py": f"MENU_PRICES = {right}\n"}


async def test_one_figure_is_not_written_over_several(ollama, workspace, changes):
    write_files(workspace, {"menu.py": 'MENU_PRICES = {"tea": 40, "pie": 55}\n'})
    play(ollama, order("change_value"), block('MENU_PRICES = {"tea": 70, "pie": 70}'))
    finished, _ = await carry_out(workspace, "MENU_PRICES needs milk at 70")
    assert (finished["status"], "70" in changes()["menu.py"]) == ("failed", False)


async def test_a_figure_is_not_written_in_place_of_a_setting(ollama, workspace, changes):
    level = "EMPTY_MV = 3300\n\n\ndef is_flat(volts):\n    return volts <= EMPTY_MV\n"
    write_files(workspace, {"level.py": level})
    play(ollama, order("change_behavior"), block("def is_flat(volts):\n    return volts <= 3400"))
    await carry_out(workspace, "is_flat should hold up to 3400")
    assert changes() == {"level.py": level}


async def test_a_question_about_a_command_on_a_table_is_not_a_query(ollama, workspace):
    play(ollama, order("explain", "What would that do?"), "It empties the file.")
    finished, _ = await carry_out(workspace, "What would `echo > sales.csv` do?")
    assert finished["summary"] == "It empties the file."


async def test_a_text_takes_a_tables_total_from_a_query(ollama, workspace, changes):
    replies = block("SELECT SUM(amount) FROM sales"), "It is 47.", "We sold 47 in all."
    play(ollama, order("write_text", creates="total.txt"), *replies)
    await carry_out(workspace, "Total sales.csv and write it up in total.txt")
    assert changes() == {"total.txt": "We sold 47 in all.\n"}


@pytest.mark.parametrize("draft", ["I will save it as flyer.md.", "Come on May 31."])
async def test_a_draft_about_the_task_or_with_an_invented_figure_is_not_saved(
    ollama, workspace, changes, draft
):
    write_files(workspace, {"open-day.txt": "Saturday May 24, tomato tasting\n"})
    play(ollama, order("write_text", "Write a flyer for the open day", creates="flyer.md"), draft)
    finished, _ = await carry_out(workspace, "A flyer for the open day, as flyer.md")
    assert (finished["status"], "flyer.md" in changes()) == ("failed", False)
    assert "tomato tasting" in written(ollama)[0]
