"""Path patterns with `*` and `**`, as glob and .gitignore use them."""

import re
from fnmatch import translate


class PathPattern:
    """With no slash it matches at any depth. A trailing `**` means something inside."""

    def __init__(self, pattern: str) -> None:
        names = pattern.lstrip("/").split("/") if "/" in pattern else ["**", pattern]
        names += ["*"] * (names[-1] == "**")
        self.steps = [None if name == "**" else re.compile(translate(name)) for name in names]
        self.name = re.compile(translate(names[-1]))

    def matches(self, path: str) -> bool:
        if not self.name.match(path.rpartition("/")[2]):
            return False
        # Tracking every position at once keeps any number of `**` from blowing up.
        parts, reached = path.split("/"), [0]
        for step in self.steps:
            if step is None:
                reached = [*range(reached[0], len(parts) + 1)]
            elif not (reached := [n + 1 for n in reached if n < len(parts) and step.match(parts[n])]):
                return False
        return reached[-1] == len(parts)


class IgnoreFile:
    """One .gitignore, for a walk that never enters an ignored folder."""

    def __init__(self, text: str) -> None:
        self.rules = []
        for line in reversed(text.splitlines()):
            if line.strip() and not line.startswith("#"):
                rule = re.sub(r"\\([*?[ ])", r"[\1]", line.removeprefix("!")).rstrip(" ")
                pattern = PathPattern(re.sub(r"\\(.)", r"\1", rule).replace("[^", "[!").removesuffix("/"))
                self.rules.append((pattern, rule.endswith("/"), not line.startswith("!")))
        # Every file is asked about, and this one regex answers for most of them.
        self.any_name = re.compile("|".join(rule[0].name.pattern for rule in self.rules) or "$^")

    def verdict(self, path: str, name: str, is_folder: bool) -> bool | None:
        """Whether it is ignored, or None if no rule speaks of it."""
        if self.any_name.match(name):
            for pattern, only_folders, ignores in self.rules:
                if (is_folder or not only_folders) and pattern.matches(path):
                    return ignores
        return None
