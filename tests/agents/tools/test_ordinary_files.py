"""Files as Windows, Word, Jupyter and macOS save them, through every tool."""

import unicodedata

import pytest

from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools import finding
from support.documents import docx, notebook, paragraph, pdf
from support.files import read_tree, write_files

KOREAN = ("회의는 세 시에 시작합니다.\r\n예산은 그대로입니다.\r\n", "예산", "일정")
SAVED = [
    ("cp949", *KOREAN),
    ("utf-16", *KOREAN),
    ("cp932", "会議は三時に始まります。\r\n予算はそのままです。\r\n", "予算", "予定"),
    ("cp1252", "It’s £5 in all.\r\nThe café is shut.\r\n", "café", "crêperie"),
    ("cp1250", "Schůzka začíná ve tři hodiny.\r\nRozpočet se nemění.\r\n", "Rozpočet", "Pořad"),
    ("cp1254", "Toplantı saat üçte başlıyor.\r\nBütçe değişmedi.\r\n", "Bütçe", "Sıra"),
]
DOCUMENTS = {
    "a.pdf": pdf("First page", "The budget is 500"),
    "a.docx": docx(paragraph("첫 문단"), paragraph("The budget is 500")),
    "a.ipynb": notebook("# The budget is 500"),
}


@pytest.mark.parametrize(("encoding", "text", "word", "other"), SAVED)
async def test_text_is_read_found_and_edited_in_its_own_encoding(
    agent, workspace, encoding, text, word, other
):
    write_files(workspace, {"notes.txt": text.encode(encoding)})
    line = text.splitlines()[1]
    assert text.replace("\r", "").strip() in await agent.text("read_file", path="notes.txt")
    assert await agent.text("grep", pattern=word) == f"notes.txt:2: {line}"
    assert line in await agent.text("search", query=word)
    await agent.use("edit_file", path="notes.txt", old=word, new=other)
    assert read_tree(workspace) == {"notes.txt": text.replace(word, other).encode(encoding)}


async def test_a_stray_byte_does_not_garble_a_file_in_utf_8(agent, workspace):
    write_files(workspace, {"log.txt": b"caf\xe9\n" + KOREAN[0].encode()})
    assert await agent.text("grep", pattern="예산") == "log.txt:3: 예산은 그대로입니다."
    await agent.use("edit_file", path="log.txt", old="예산", new="일정")
    assert read_tree(workspace) == {"log.txt": b"caf\xe9\n" + KOREAN[0].replace("예산", "일정").encode()}


async def test_a_long_file_in_utf_16_is_not_taken_for_binary(agent, workspace):
    write_files(workspace, {"log.txt": ("all is well\r\n" * 9000 + "오류\r\n").encode("utf-16")})
    assert await agent.text("grep", pattern="오류") == "log.txt:9001: 오류"


async def test_text_that_the_encoding_cannot_hold_is_refused_before_the_approval(agent, workspace):
    write_files(workspace, saved := {"notes.txt": KOREAN[0].encode("cp949")})
    with pytest.raises(ToolError, match="cp949, which cannot hold '🙂'"):
        await agent.preview("edit_file", path="notes.txt", old="예산", new="예산 🙂")
    assert read_tree(workspace) == saved


@pytest.mark.parametrize("name", DOCUMENTS)
async def test_a_document_is_read_and_found_as_its_text(agent, workspace, name):
    write_files(workspace, {name: DOCUMENTS[name]})
    for tool, args in {"read_file": "path", "grep": "pattern", "search": "query"}.items():
        text = await agent.text(tool, **{args: name if tool == "read_file" else "budget"})
        assert "The budget is 500" in text and "iVBOR" not in text


async def test_a_word_file_shows_its_tables_by_row_and_its_tracked_changes_as_accepted(agent, workspace):
    cells = "".join(f"<w:tc>{paragraph(text)}</w:tc>" for text in ("Tea", "5"))
    changed = "<w:del><w:r><w:delText>May</w:delText></w:r></w:del><w:ins><w:r><w:t>June</w:t></w:r></w:ins>"
    write_files(
        workspace,
        {"a.docx": docx(f"<w:p>{changed}</w:p>", f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>", footer="Draft")},
    )
    assert (await agent.text("read_file", path="a.docx")).endswith(":\nJune\n\nTea | 5\n\nDraft")


async def test_a_word_file_shows_the_numbers_that_word_would(agent, workspace):
    def level(depth, style, text):
        settings = f'<w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/>'
        return f'<w:lvl w:ilvl="{depth}">{settings}</w:lvl>'

    def item(depth, key=50, more=""):
        place = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{key}"/></w:numPr>'
        return f"<w:p><w:pPr>{place}{more}</w:pPr></w:p>"

    levels = level(0, "decimal", "%1.") + level(1, "lowerLetter", "%1(%2)") + level(2, "upperRoman", "%3")
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    numbering = f"""<w:abstractNum w:abstractNumId="50">{levels}</w:abstractNum>
        <w:num w:numId="50"><w:abstractNumId w:val="50"/></w:num>
        <w:num w:numId="51"><w:abstractNumId w:val="50"/>{restart}</w:num>"""
    deleted = item(0, more="<w:rPr><w:del/></w:rPr>")
    styled = '<w:p><w:pPr><w:pStyle w:val="ListNumber"/></w:pPr><w:r><w:t>Tea</w:t></w:r></w:p>'
    blocks = [*map(item, [0, 1, 1, 2, 2, 0, 1]), item(0, 51), deleted, item(0, 51), styled]
    write_files(workspace, {"a.docx": docx(*blocks, numbering=numbering)})
    shown = (await agent.text("read_file", path="a.docx")).partition(":\n")[2]
    assert shown.split() == ["1.", "1(a)", "1(b)", "I", "II", "2.", "2(a)", "7.", "8.", "1.", "Tea"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", pdf(""), "a scan"),
        ("a.pdf", b"%PDF-1.4 cut short", "damaged"),
        ("a.docx", DOCUMENTS["a.docx"][:99], "damaged"),
        ("a.ipynb", b'{"cells": [1]}', "not a valid notebook"),
    ],
)
async def test_a_document_with_no_text_to_give_is_explained(agent, workspace, name, data, cause):
    write_files(workspace, {name: data})
    with pytest.raises(ToolError, match=cause):
        await agent.use("read_file", path=name)
    assert f"No text could be read in: {name}" in await agent.text("grep", pattern="budget")


async def test_grep_names_the_documents_that_it_had_no_time_for(agent, workspace, monkeypatch):
    write_files(workspace, {**DOCUMENTS, "z.py": "budget = 1"})
    monkeypatch.setattr(finding, "GREP_SECONDS", 0)
    text = await agent.text("grep", pattern="budget")
    assert "z.py:1" in text and "no time left to search: a.docx and 1 other file" in text


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "new.docx", "a.ipynb", "new.ipynb"])
async def test_plain_text_never_takes_the_place_of_a_document(agent, workspace, name):
    write_files(workspace, DOCUMENTS)
    if name in DOCUMENTS:
        await agent.use("read_file", path=name)
    with pytest.raises(ToolError, match=r"not a text file|notebook"):
        await agent.use("write_file", path=name, content="The budget is 600\n")
    assert read_tree(workspace) == DOCUMENTS


async def test_a_notebooks_cell_is_edited_and_all_else_stays(agent, workspace):
    write_files(workspace, {"a.ipynb": notebook("x = 1\nplot(x)")})
    with pytest.raises(ToolError, match="only the text inside a cell"):
        await agent.use("edit_file", path="a.ipynb", old="done", new="failed")
    assert "syntax" not in await agent.text("edit_file", path="a.ipynb", old="x = 1", new='x = "a"\ny = 2')
    assert read_tree(workspace) == {"a.ipynb": notebook('x = "a"\ny = 2\nplot(x)')}


async def test_a_decomposed_name_is_reached_even_where_git_ignores_it(agent, workspace):
    folder, name = (unicodedata.normalize("NFD", text) for text in ("자료", "회의 기록.txt"))
    write_files(workspace, {".gitignore": f"{folder}/\n", f"{folder}/{name}": "budget"})
    assert "budget" in await agent.text("read_file", path="자료/회의 기록.txt")
    await agent.use("write_file", path="자료/new.txt", content="x")
    assert (workspace / folder / "new.txt").exists()


async def test_grep_enters_an_ignored_folder_that_is_named_but_leaves_its_secrets(agent, workspace):
    write_files(workspace, {".gitignore": "out/\n", "out/a/run.log": "token", "out/.env": "token"})
    assert "No matches" in await agent.text("grep", pattern="token")
    assert await agent.text("grep", pattern="token", path="out") == "out/a/run.log:1: token"
