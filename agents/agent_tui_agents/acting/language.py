"""What language a message is in, and its words in English."""

import re
from collections.abc import Mapping
from typing import Any

from agent_tui_agents.context import syntax
from agent_tui_agents.context.prompt import continued, stack
from agent_tui_agents.models.chat import decide
from agent_tui_agents.models.schemas import one_of, record, words
from agent_tui_agents.state import Message

LONGEST_TRANSLATED = 500  # characters; a longer message mostly holds pasted material
TRANSLATE = 'Translate that message into English, word for word. Reply as {"english": "…"}.'
LANGUAGES = {"HANGUL": "Korean", "KANA": "Japanese", "THAI": "Thai", "GREEK": "Greek", "HEBREW": "Hebrew"}
OTHER_LANGUAGES = (  # those that a script alone does not tell
    *("English", "Chinese", "Spanish", "French", "German", "Portuguese", "Italian", "Dutch", "Polish"),
    *("Czech", "Russian", "Ukrainian", "Turkish", "Vietnamese", "Indonesian", "Arabic", "Persian", "Hindi"),
    *("Swedish", "my language"),
)
LONGEST_TRANSLATION = 800  # tokens


async def language_of(role: str, state: Mapping[str, Any], message: str, english: str) -> str:
    own = spoken(message)
    if known := [LANGUAGES[script] for script in sorted(syntax.scripts(own)) if script in LANGUAGES]:
        return known[0]
    said, sense = (set(re.findall(r"\b[a-z]+\b", text.lower())) for text in (own, english))
    untranslated = len(said) < 2 or len(said & sense) >= min(len(said), len(sense)) / 2
    if own.isascii() and untranslated:
        return "English"
    question = "What language is that message in? Reply in JSON."
    return str(
        (await decide(role, stack(state, question), record(language=one_of(OTHER_LANGUAGES))))["language"]
    )


def spoken(message: str) -> str:
    """Without what it only quotes or names, which may be in any language."""
    for other in (*syntax.quoted(message), *syntax.backticked(message), *syntax.paths(message)):
        message = message.replace(other, "")
    return message


async def translation(role: str, prompt: list[Message], message: str) -> str:
    """Word for word, of the message that `prompt` ends with. Empty if the model cannot give it."""
    if len(message) > LONGEST_TRANSLATED:
        return ""
    reply = await decide(
        role, continued(prompt, TRANSLATE), record(english=words(1500)), limit=LONGEST_TRANSLATION
    )
    translation = " ".join(reply["english"].split())
    return "" if translation in message or in_other_script(translation) else translation


def in_other_script(text: str) -> bool:
    return bool(syntax.scripts(spoken(text)))
