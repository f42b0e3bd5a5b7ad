"""Small PDF, Word, Jupyter and image files."""

import io
import json

from docx import Document
from docx.oxml.parser import parse_xml
from PIL import Image

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def pdf(*pages):
    """Each page is one line of ASCII."""
    font = "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for text in pages:
        stream, contents = f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET", len(objects) + 2
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{font}/Contents {contents} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode()


def paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def docx(*blocks, footer="", numbering=""):
    """Each block is the XML of a paragraph or table."""
    document = Document()
    document.element.body[:0] = parse_xml(f'<w:body xmlns:w="{WORD}">{"".join(blocks)}</w:body>')
    document.part.numbering_part.element.extend(parse_xml(f'<w:x xmlns:w="{WORD}">{numbering}</w:x>'))
    document.sections[0].footer.paragraphs[0].text = footer
    document.save(data := io.BytesIO())
    return data.getvalue()


def notebook(source):
    """A heading, then one cell of code that printed a line and drew a chart."""
    chart = {"output_type": "display_data", "data": {"image/png": "iVBOR" * 50, "text/plain": ["<Figure>"]}}
    outputs = [{"output_type": "stream", "name": "stdout", "text": ["done\n"]}, chart]
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": "# 제목"},
        {"cell_type": "code", "metadata": {}, "outputs": outputs, "source": source.splitlines(keepends=True)},
    ]
    return (json.dumps({"cells": cells, "nbformat": 4}, indent=1, ensure_ascii=False) + "\n").encode()


def png(colour="red"):
    Image.new("RGB", (4, 4), colour).save(data := io.BytesIO(), "PNG")
    return data.getvalue()
