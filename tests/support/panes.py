"""Graph shapes and events for the panes' tests and benchmark."""

ENDS = {"START": "__start__", "END": "__end__"}


def topology(spec, **subgraphs):
    """`a>b` is an edge, and `a?b,c` two conditional ones."""
    edges = []
    for word in spec.split():
        source, targets = word.replace("?", ">").split(">")
        edges += [
            {"source": ENDS.get(source, source), "target": ENDS.get(to, to), "conditional": "?" in word}
            for to in targets.split(",")
        ]
    nodes = dict.fromkeys(edge[end] for edge in edges for end in ("source", "target"))
    return {"nodes": list(nodes), "edges": edges, "subgraphs": subgraphs}


MEMBERS = ["researcher", "coder", "writer", "thinker", "fixer"]
AGENT = topology("START>model model?tools,END tools>model")
TEAM = topology(
    f"START>supervisor supervisor?{','.join(MEMBERS)},answer answer>END "
    + " ".join(f"{member}>supervisor" for member in MEMBERS),
    **dict.fromkeys(MEMBERS, AGENT),
)


def ladder(size):
    """A long graph with a branch and a loop at every few nodes."""
    edges = [f"n{max(0, number - 1 - number % 3)}>n{number}" for number in range(1, size)]
    loops = [f"n{number}?n{number - 4}" for number in range(5, size, 7)]
    return topology(" ".join(["START>n0", *edges, *loops, f"n{size - 1}>END"]))


def _place(place, visit):
    *path, node = place.split("/")
    return {"node": node, "path": path, "visit": visit or place}


def started(place, visit="", step=1):
    return {"type": "node_started", "step": step, **_place(place, visit)}


def finished(place, visit="", outcome="done", **more):
    facts = {"outcome": outcome, "seconds": 1.5, "changes": {}}
    return {"type": "node_finished", **facts, **_place(place, visit), **more}


def ran(*places):
    return [event for place in places for event in (started(place), finished(place))]


def run_ended(status="success"):
    return {"type": "session_finished", "status": status, "summary": ""}


def thought(id, parent, status="open", **more):
    return {"type": "thought", "id": id, "parent": parent, "text": f"idea {id}", "status": status, **more}


def draft(round, text):
    return {"type": "draft", "round": round, "text": text}


def critique(round, *problems):
    return {"type": "critique", "round": round, "accepted": not problems, "problems": list(problems)}


def step(id, status="pending", needs=(), **more):
    return {
        "id": id,
        "action": f"do {id}",
        "reason": "needed",
        "needs": list(needs),
        "status": status,
        **more,
    }


def change(attempt, diff="--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n", final=False, **more):
    return {"type": "changes_applied", "attempt": attempt, "diff": diff, "final": final, **more}


def outcome(attempt, passed, output="1 failed", **more):
    kind = "tests_passed" if passed else "tests_failed"
    return {"type": kind, "attempt": attempt, "command": "pytest -q", "output": output, **more}
