"""What a scripted model says in the built-in graphs."""

from agent_tui_agents.settings.folders import config_dir
from support.ollama import Raw, chunk, done

ANSWER = {"tool": "answer"}
ACCEPT = {"rating": "good"}


def with_tools(ollama):
    """Makes the model one that can call tools natively."""
    ollama.capabilities = ["completion", "tools"]
    return ollama


def choose_plain_loop():
    """Writes the user's config.toml, so the home must be a private one."""
    config_dir().mkdir(parents=True, exist_ok=True)
    (config_dir() / "config.toml").write_text("native_tools = true\n")


def large(ollama):
    """Makes the `agent` graph the plain loop: no work order, native calls, and plain text as the answer."""
    choose_plain_loop()
    return with_tools(ollama)


def call(tool, **args):
    return {"tool": tool, **args}


def native(*calls):
    made = [
        {"function": {"name": one["tool"], "arguments": {k: v for k, v in one.items() if k != "tool"}}}
        for one in calls
    ]
    return Raw([chunk(tool_calls=made), done()])


def route(to, brief="do it"):
    return {"next": to, "brief": brief, "reason": "it fits"}


def object_to(problem):
    return {"rating": "bad", "problem": problem}


def verdict(answer):
    return {"answer": answer}


def simplest(schema):
    """A value that fits, for when it does not matter what the model decides. It finishes where it may."""
    if "anyOf" in schema:
        return simplest(schema["anyOf"][-1])
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: simplest(schema["properties"][name]) for name in schema["required"]}
    if schema["type"] == "array":
        return [simplest(schema["items"])] * schema.get("minItems", 0)
    return {"string": "Say what it is about.", "boolean": True}.get(schema["type"], 1)
