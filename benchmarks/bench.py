"""What the benchmarks that need no model share: a scratch home, a scripted server and long sessions."""

import os
import re
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.engine import open_engine
from support.ollama import Paced, ScriptedOllama
from support.replies import choose_plain_loop, simplest, with_tools

COMMAND = str(Path(sys.executable).with_name("agent-tui"))
PASSAGE = """### Shelf {0}

Orders are packed **in the order paid**, and `stock[{0}]` falls by one for each item that leaves.

1. weigh the parcel
2. print its label

```python
def pack_{0}(order):
    return sum(item.weight for item in order)
```

"""


def markdown(count):
    text = "".join(PASSAGE.format(number) for number in range(count // 40 + 1))
    return re.findall(r"\s*\S{1,5}", text)[:count]


@contextmanager
def bench():
    """An empty workspace, and a server that answers at once until `server.pace` is set."""
    server = with_tools(ScriptedOllama())
    server.pace = Paced(markdown(150), per_second=1e6)
    server.fallback = lambda request: simplest(request["format"]) if request.get("format") else server.pace
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update({f"XDG_{kind}_HOME": folder for kind in ("CONFIG", "DATA", "CACHE", "STATE")})
        os.environ.update(OLLAMA_HOST=server.url, OLLAMA_MODEL="tiny")
        choose_plain_loop()
        workspace = Path(folder, "shop")
        workspace.mkdir()
        yield server, workspace
    server.shutdown()


async def long_session(workspace, events):
    """The ID of a stored conversation with at least this many events."""
    async with open_engine(workspace, graph="agent") as engine:
        while engine.messages[-1].get("seq", 0) < events:
            await engine.ask("Go on.")
        return engine.session
