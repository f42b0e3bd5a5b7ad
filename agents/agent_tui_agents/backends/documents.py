"""The text of PDF and Word files. Each library loads when it is first needed."""

import io
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing
from hashlib import sha256
from typing import Any

from agent_tui_agents.backends.encoding import plain_line_ends
from agent_tui_agents.backends.word_numbers import WORD, Numbering
from agent_tui_agents.errors import ToolError

MOST_PAGES = 2000
MOST_UNPACKED_BYTES = 100_000_000  # a Word file is a zip, so a small one can hold a great deal
MOST_CACHED = 50_000_000  # characters
_texts: dict[bytes, str] = {}  # by content, since each step of a job reads its files afresh
_PDFIUM = threading.Lock()  # it is not safe for threads
_WORD_PARTS = ("/footnotes", "/endnotes", "/header", "/footer")
# A text box is stored twice, the second time as a fallback for old programs.
_SHOWN_RUNS = ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name()='Fallback'])]"
_DELETED = "w:pPr/w:rPr/w:del | w:pPr/w:rPr/w:moveFrom"


def is_document(path: str) -> bool:
    return path.lower().endswith((".pdf", ".docx"))


def document_text(name: str, data: bytes) -> str:
    key = sha256(data).digest()
    if (text := _texts.get(key)) is None:
        read = _pdf_text if name.lower().endswith(".pdf") else _word_text
        if sum(map(len, list(_texts.values()))) > MOST_CACHED:
            _texts.clear()
        text = _texts[key] = plain_line_ends(read(name, data))
    return text


def _pdf_text(name: str, data: bytes) -> str:
    import pypdfium2

    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as pdf:
            if len(pdf) > MOST_PAGES:
                raise ToolError(f"{name} has over {MOST_PAGES:,} pages. Split it.")
            pages = []
            for page in pdf:
                with closing(page):
                    pages.append(page.get_textpage().get_text_bounded().strip())
    except pypdfium2.PdfiumError as error:
        raise ToolError(f"{name} is damaged or has a password. Save a plain copy. ({error})") from error
    if not any(pages):
        raise ToolError(f"{name} holds no text, and is probably a scan. Run OCR on it first.")
    text = "\n\n".join(
        f"[Page {number}]\n{page or '[No text. It may be a scan.]'}" for number, page in enumerate(pages, 1)
    )
    return text.replace("\x02", "") + "\n"  # PDFium's mark for a word that was split at a line's end


def _word_text(name: str, data: bytes) -> str:
    """The body, then notes, headers and footers, with tracked changes accepted."""
    from zipfile import ZipFile

    import docx

    try:
        if sum(part.file_size for part in ZipFile(io.BytesIO(data)).infolist()) > MOST_UNPACKED_BYTES:
            raise ToolError(f"{name} unpacks to over {MOST_UNPACKED_BYTES // 10**6} MB. Split it.")
        document = docx.Document(io.BytesIO(data))
        numbering = Numbering(_parts(document, ("/styles", "/numbering")))
        blocks = list(_blocks([document.element, *_parts(document, _WORD_PARTS)], numbering))
    except ToolError:
        raise
    except Exception as error:  # a damaged file fails wherever the zip, XML or Word layer meets the damage
        raise ToolError(f"{name} is damaged or has a password. Save a plain copy from Word.") from error
    return "\n\n".join(block for block in blocks if block.strip()) + "\n"


def _parts(document: Any, kinds: tuple[str, ...]) -> list[Any]:
    from docx.oxml.parser import parse_xml

    links = (link for link in document.part.rels.values() if link.reltype.endswith(kinds))
    return [parse_xml(link.target_part.blob) for link in links]


def _blocks(elements: Iterable[Any], numbering: Numbering) -> Iterator[str]:
    """Paragraphs, and tables with a line for each row. The library's own lists leave out insertions."""
    for element in elements:
        if element.tag == f"{WORD}p":
            label = "" if element.xpath(_DELETED) else numbering.label(element)
            yield label + "".join(run.text for run in element.xpath(_SHOWN_RUNS))
        elif element.tag == f"{WORD}tr":
            yield " | ".join(
                " ".join(_blocks(cell, numbering)) for cell in element.iterchildren(f"{WORD}tc", f"{WORD}sdt")
            )
        elif element.tag == f"{WORD}tbl":
            yield "\n".join(_blocks(element, numbering))
        else:
            yield from _blocks(element, numbering)
