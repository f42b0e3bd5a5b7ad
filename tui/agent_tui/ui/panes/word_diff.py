"""What changed between two drafts, word by word."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_WORD = re.compile(rf"\n\s*|(?:[{_UNSPACED}]|[^\s{_UNSPACED}]+)[^\S\n]*|[^\S\n]+")
EXACT_UP_TO = 1500  # words; beyond that, very common ones are not used as anchors, to stay quick
SHORTEST_KEPT = 3  # words; a shorter match between two changes is chance, and only breaks up the reading


class Change(NamedTuple):
    """`kept` is followed by `removed` in the old text, and by `added` in the new."""

    kept: str
    removed: str
    added: str


def word_diff(old: str, new: str) -> list[Change]:
    before, after = _WORD.findall(old), _WORD.findall(new)
    keys = [[word.rstrip(" ") for word in words] for words in (before, after)]
    blocks = SequenceMatcher(None, keys[0], keys[1], len(after) > EXACT_UP_TO).get_matching_blocks()
    changes = []
    kept, old_at, new_at = "", 0, 0
    for old_start, new_start, size in blocks:
        words = after[new_start : new_start + size]
        at_an_end = old_start == new_start == 0 or (old_start + size, new_start + size) == blocks[-1][:2]
        if size < SHORTEST_KEPT and not at_an_end and not any("\n" in word for word in words):
            continue
        changes.append(Change(kept, "".join(before[old_at:old_start]), "".join(after[new_at:new_start])))
        kept, old_at, new_at = "".join(words), old_start + size, new_start + size
    return [change for change in changes if any(change)]
