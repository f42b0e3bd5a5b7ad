"""Turns the token probabilities of one reply into the probability of each choice that it had."""

import json
import math
from collections.abc import Sequence

from agent_tui_agents.models.server.exchange import Token

SHORTEST_BARE_START = 3


def odds(choices: Sequence[str], chosen: str, tokens: Sequence[Token]) -> dict[str, float]:
    """Likeliest first. Walks the reply, giving each turn that it did not take to the choices down there."""
    shares = dict.fromkeys([chosen, *choices], 0.0)
    left, written, still_open = 1.0, "", list(choices)
    for token in _answer(tokens, chosen):
        ahead = _consistent(still_open, written + token.text)
        if chosen not in ahead:
            break
        staying, leaving = 0.0, []
        for text, logprob in token.likeliest:
            if text != token.text and _may_be_prose(written + text, choices):
                continue
            reached = _consistent(still_open, written + text)
            if reached == ahead:
                staying += math.exp(logprob)
            elif reached and reached != still_open:  # a token that fits them all tells nothing
                leaving.append((reached, math.exp(logprob)))
        if total := staying + sum(mass for _, mass in leaving):
            for reached, mass in leaving:
                for choice in reached:
                    shares[choice] += left * mass / total / len(reached)
            left *= staying / total
        written, still_open = written + token.text, ahead
    shares[chosen] += left
    return dict(sorted(shares.items(), key=lambda share: -share[1]))


def certainty(chosen: str, tokens: Sequence[Token]) -> float:
    """How likely the model was to begin the choice as it did. 1 where the server does not tell."""
    first = next((token for token in _answer(tokens, chosen) if token.text.strip('":, ')), None)
    return math.exp(dict(first.likeliest).get(first.text, 0)) if first else 1.0


def _spelling(choice: str) -> str:
    return json.dumps(choice, ensure_ascii=False)[1:-1].casefold()


def _answer(tokens: Sequence[Token], chosen: str) -> Sequence[Token]:
    """The tokens from where the choice is last written. Reasoning or a code fence may come before."""
    texts = [token.text.casefold() for token in tokens]
    whole, spelling = "".join(texts), _spelling(chosen)
    start = whole.rfind(f'"{spelling}"')
    if start < 0:
        start = whole.rfind(spelling)
    if start < 0:  # a character was split between tokens, so go as far as they can be read
        return tokens
    for index, text in enumerate(texts):
        if start < len(text):
            return tokens[index:]
        start -= len(text)
    return []


def _consistent(choices: Sequence[str], text: str) -> list[str]:
    start = text.lstrip().removeprefix('"').lstrip().casefold()
    closed = {choice: _spelling(choice) + '"' for choice in choices}
    return [choice for choice, whole in closed.items() if whole.startswith(start) or start.startswith(whole)]


def _may_be_prose(text: str, choices: Sequence[str]) -> bool:
    """The odds are taken before the grammar, where an unquoted "I" starts a sentence and not "inspect"."""
    start = text.strip().casefold()
    if start.startswith('"') or start in map(_spelling, choices):
        return False
    return len(start) < SHORTEST_BARE_START
