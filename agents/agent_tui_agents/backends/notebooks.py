"""A Jupyter notebook as text, and the way from that text back into its cells."""

import json
import re
from typing import Any

from agent_tui_agents.backends.encoding import plain_line_ends
from agent_tui_agents.errors import ToolError

_HEADING = re.compile(r"^(# %% (?:cell|output) \d+(?: \[\w+\])?)\n", re.MULTILINE)


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def notebook_text(name: str, stored: str) -> str:
    """Each cell and its output under a heading. A picture is only named."""
    _, sections = _parsed(name, stored)
    return "".join(f"{heading}\n{body}\n" for heading, body in sections.items())


def with_text(name: str, stored: str, text: str) -> str:
    """The notebook's JSON, with the cells' sources as `text` has them."""
    notebook, old = _parsed(name, stored)
    lead, *pieces = _HEADING.split(text)
    headings, bodies = pieces[::2], [body.removesuffix("\n") for body in pieces[1::2]]
    advice = (
        f"{name} is a notebook: only the text inside a cell can change. Keep each `# %%` line and output."
    )
    if lead.strip() or headings != list(old):
        raise ToolError(advice)
    for heading, body in zip(headings, bodies, strict=True):
        _, _, kind, number, *_ = heading.split()
        if kind == "output" and body.strip() != old[heading].strip():
            raise ToolError(advice)
        if kind == "cell" and body != old[heading]:
            notebook["cells"][int(number) - 1]["source"] = body.splitlines(keepends=True)
    indent = re.match(r"\{\n([ \t]+)", stored)
    ending = "\n" if stored.endswith("\n") else ""
    return json.dumps(notebook, indent=indent[1] if indent else None, ensure_ascii=False) + ending


def _parsed(name: str, stored: str) -> tuple[Any, dict[str, str]]:
    """The notebook, and its sections by heading."""
    sections = {}
    try:
        notebook = json.loads(stored)
        for number, cell in enumerate(notebook["cells"], 1):
            sections[f"# %% cell {number} [{cell['cell_type']}]"] = "".join(cell["source"])
            if outputs := cell.get("outputs"):
                sections[f"# %% output {number}"] = "\n".join(_output(each).rstrip("\n") for each in outputs)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ToolError(f"{name} is not a valid notebook ({error}). Check its JSON.") from error
    return notebook, {heading: plain_line_ends(body) for heading, body in sections.items()}


def _output(output: dict[str, Any]) -> str:
    if "ename" in output:
        return f"{output['ename']}: {output['evalue']}"
    data = output.get("data", {})
    pictures = [f"[{kind}]" for kind in data if kind.startswith("image/")]
    return " ".join([*pictures, "".join(output.get("text") or data.get("text/plain", ""))])
