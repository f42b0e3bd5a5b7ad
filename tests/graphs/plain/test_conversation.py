from langchain_core.messages import HumanMessage

from agent_tui_agents.context.prompt import visible
from agent_tui_agents.harness import Harness
from agent_tui_agents.settings.schema import Settings
from agent_tui_agents.state import entry
from agent_tui_graphs.plain.conversation import first_state, reply


async def test_each_turn_starts_from_what_the_earlier_ones_left(workspace):
    harness, messages = Harness(Settings(workspace=workspace), None), []

    async def turn(text, *added, **changes):
        messages.append(HumanMessage(text, id=text))
        first = await first_state(messages, harness)
        transcript = [*first["transcript"], *added, entry("assistant", f"{text} done")]
        last = first | changes | {"transcript": transcript, "answer": f"{text} done"}
        messages.append(reply("agent", first, last).model_copy(update={"id": f"{text} done"}))
        return first

    await turn("A", scratch={"kept": "1", "dropped": "2"}, draft="Tea.", recent=["a.py"])
    summary = entry("note", "A is done") | {"replaces": ["A", "A done"]}
    await turn("B", summary, entry("coder", "Report"), scratch={"kept": "1"}, recent=["b.py"])
    state = await turn("C")
    assert [item["text"] for item in visible(state["transcript"])] == [
        "A is done",
        "B",
        "Report",
        "B done",
        "C",
    ]
    assert (state["scratch"], state["draft"], state["recent"]) == ({"kept": "1"}, "Tea.", ["b.py"])
    assert messages[-1].response_metadata["memory"] == {"transcript": [], "scratch": {}}
