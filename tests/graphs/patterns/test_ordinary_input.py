"""Documents, images and piped input, through the guided steps and the writer."""

import base64

import pytest

from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.context import piped
from agent_tui_graphs.patterns.repair.project import Project
from agent_tui_graphs.patterns.repair.screening import Screen
from support.acting import block, carry_out, order, play, written
from support.documents import docx, notebook, paragraph, pdf, png
from support.files import read_tree, write_files
from support.replies import call, large, native

DIFF = "--- a/gone.py\n+++ b/gone.py\n-RATE = 1\n+RATE = 2"
ASK = order("answer_question", "What is the budget?")
SOURCES = {
    "plan.pdf": pdf("The budget is 500 euros."),
    "my plan.docx": docx(paragraph("The budget is 500 euros.")),
    "plan.ipynb": notebook("# The budget is 500 euros."),
    "plan.txt": "The budget is 500 euros.".encode("utf-16"),
}


def images_sent(request):
    return [base64.b64decode(image) for turn in request["messages"] for image in turn.get("images", [])]


@pytest.mark.parametrize("name", SOURCES)
async def test_a_question_is_answered_from_a_document(ollama, workspace, name):
    write_files(workspace, {name: SOURCES[name]})
    play(ollama, ASK, "The budget is 500 euros.")
    ending, _ = await carry_out(workspace, f"What is the budget in @{name}?")
    assert ending["checked"] and f"[{name}:" in ending["summary"]


async def test_the_writer_draws_on_a_pdf_and_adds_to_a_file_in_its_own_encoding(ollama, workspace):
    write_files(
        workspace, {"plan.pdf": SOURCES["plan.pdf"], "notes.txt": "회의 기록입니다.\r\n".encode("cp949")}
    )
    play(ollama, order("add_to_document", "Add the budget"), {"text_to_add": "예산은 500 유로입니다."})
    await carry_out(workspace, "notes.txt 끝에 plan.pdf 의 예산을 덧붙여줘")
    assert "The budget is 500 euros." in ollama.prompt()
    assert (workspace / "notes.txt").read_bytes().decode(
        "cp949"
    ) == "회의 기록입니다.\r\n\r\n예산은 500 유로입니다.\r\n"


async def test_the_writer_shows_its_revision_of_a_word_file_and_leaves_the_file(ollama, workspace):
    write_files(workspace, saved := {"plan.docx": SOURCES["my plan.docx"]})
    play(ollama, order("rewrite_text", "Reword it"), "We may spend 500 euros.")
    ending, _ = await carry_out(workspace, "Reword plan.docx")
    assert ending["status"] == "failed" and read_tree(workspace) == saved
    assert "We may spend 500 euros." in ending["summary"] and "Save the text as .md" in ending["summary"]


async def test_a_guided_edit_keeps_the_encoding_and_passes_over_a_pdf(ollama, workspace):
    source = "# 기다리는 시간입니다\r\nTIMEOUT = 30\r\n"
    write_files(workspace, {"cfg.py": source.encode("cp949"), "timeout.pdf": pdf("Set the timeout to 30")})
    play(ollama, order("change_value", "Set the timeout to 60"), block("TIMEOUT = 60"))
    await carry_out(workspace, "Set the timeout to 60")
    assert (workspace / "cfg.py").read_bytes() == source.replace("30", "60").encode("cp949")


@pytest.mark.parametrize("action", ["answer_question", "write_text"])
async def test_a_vision_model_is_shown_a_named_image(ollama, workspace, action):
    ollama.capabilities = ["completion", "vision"]
    write_files(workspace, {"my shot.png": png(), "notes.md": "A shot in the dark."})
    play(ollama, order(action, "Describe it"), "A red square.")
    ending, _ = await carry_out(workspace, "What is in @my shot.png?")
    assert (ending["status"], ending["summary"]) == ("success", "A red square.")
    assert images_sent(ollama.requests[-1]) == [png()]


@pytest.mark.parametrize("action", ["answer_question", "write_text"])
@pytest.mark.parametrize(
    ("capabilities", "data", "cause"),
    [([], png(), "cannot see"), (["vision"], b"GIF89a", "PNG, JPEG or WebP")],
)
async def test_an_image_that_cannot_be_seen_is_not_guessed_at(
    ollama, workspace, action, capabilities, data, cause
):
    ollama.capabilities = ["completion", *capabilities]
    write_files(workspace, {"shot.png": data})
    play(ollama, order(action, "Describe it"))
    ending, _ = await carry_out(workspace, "What is in @shot.png?")
    assert ending["status"] == "failed" and cause in ending["summary"]
    assert not written(ollama) and not any(map(images_sent, ollama.requests))


async def test_read_file_shows_an_image_to_a_vision_model(ollama, workspace):
    large(ollama).capabilities.append("vision")
    write_files(workspace, {"shot.png": png()})
    ollama.script(native(call("read_file", path="shot.png")), "Red.")
    await carry_out(workspace, "Look at the screenshot", graph="agent")
    assert [images_sent(request) for request in ollama.requests] == [[], [png()]]


async def test_the_plain_loop_tells_user_and_model_of_an_image_that_it_cannot_see(ollama, workspace):
    write_files(workspace, {"shot.png": png()})
    large(ollama).script("I cannot tell.")
    _, engine = await carry_out(workspace, "What is in @shot.png?", graph="agent")
    assert "not shown shot.png" in engine.of("notice")[0]["message"]
    assert "cannot see images" in ollama.prompt() and not images_sent(ollama.requests[-1])


@pytest.mark.parametrize("action", ["answer_question", "write_text", "rewrite_text"])
async def test_piped_input_is_the_subject_and_the_names_in_it_are_no_request(ollama, workspace, action):
    write_files(workspace, saved := {"review.md": b"Review this project's rate."})
    play(ollama, order(action, "Review this"), "The rate doubles, from 1 to 2.")
    ending, _ = await carry_out(workspace, piped.joined("Review this", DIFF))
    assert (ending["status"], ending["summary"]) == ("success", "The rate doubles, from 1 to 2.")
    assert DIFF in written(ollama)[0] and "project's rate" not in written(ollama)[0]
    assert read_tree(workspace) == saved


@pytest.mark.parametrize("action", ["tally_csv", "calculate"])
async def test_a_piped_table_is_added_up_by_a_query(ollama, workspace, action):
    table = "item;amount\n" + "tea;0,5\n" * 5000 + "Total;2500"
    play(ollama, order(action, "Add it up"), block("SELECT SUM(amount) FROM scratch_stdin"), "It is 2500.")
    ending, _ = await carry_out(workspace, piped.joined("Add it up", table))
    assert ending["checked"] and ending["summary"].startswith("It is 2500.")
    assert "stdin.csv:5002" in ending["summary"] and len(ollama.prompt()) < 10_000


async def test_a_guided_edit_that_the_encoding_cannot_hold_loses_nothing(ollama, workspace):
    saved = {
        "cfg.py": '# 인사말입니다\nGREETING = "안녕하세요"\n'.encode("cp949"),
        "test_a.py": b"def test_a(): pass\n",
    }
    write_files(workspace, saved)
    play(ollama, order("change_value", "Set GREETING"), block('GREETING = "🙂"'))
    ending, _ = await carry_out(workspace, 'Set GREETING to "🙂" in cfg.py')
    assert ending["status"] == "failed" and "Not done: cfg.py is saved as cp949" in ending["summary"]
    assert (workspace / "cfg.py").read_bytes() == saved["cfg.py"]


def test_the_repair_passes_over_a_candidate_that_the_encoding_cannot_hold(workspace):
    write_files(workspace, {"a.py": "# 합계를 구한다\nx = 1\n".encode("cp949")})
    screen = Screen(Project(Workspace(workspace), [], {}), None, [])
    assert not screen.admit({"a.py": "x = 2  # 🙂\n"})
    assert screen.admit({"a.py": "x = 2  # 합계\n"})


async def test_a_member_that_is_given_only_the_task_gets_its_piped_input(ollama, workspace):
    play(ollama, order("explain", "Explain this"), "The rate doubles.")
    await carry_out(workspace, piped.joined("Explain this", DIFF), graph="explain")
    assert "From these notes alone" in written(ollama)[-1] and DIFF in written(ollama)[-1]
