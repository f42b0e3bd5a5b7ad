"""The line and the log of a job, and the summary of a run."""

import statistics

from attempt import VERDICTS


def line(number, result):
    job = result.job
    label = f"{number:2}  {job.kind:10} {job.language}"
    text = f"{label}  {result.verdict:6} {result.seconds:4.0f} s  {job.task[:50]}"
    return f"{text}  [{result.reason}]" if result.reason else text


def log(result):
    sections = [("verdict", f"{result.verdict} {result.reason}")]
    for turn in result.turns:
        exit_code = "none: the time ran out" if turn.exit_code is None else turn.exit_code
        sections += [
            ("task", turn.task),
            ("stderr", turn.stderr),
            ("answer", turn.answer),
            ("exit code", f"{exit_code} ({turn.seconds:.1f} s)"),
        ]
    sections.append(("diff", result.diff))
    return "\n".join(f"=== {title}\n{body.rstrip()}\n" for title, body in sections)


def share_right(results):
    right = sum(result.verdict == "right" for result in results)
    return f"{right / len(results):.0%} ({right}/{len(results)})"


def summary(results):
    verdicts = [result.verdict for result in results]
    lines = [", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in VERDICTS)]
    groups = {
        "overall": results,
        "English": [result for result in results if result.job.language == "en"],
        "Korean": [result for result in results if result.job.language == "ko"],
        "other": [result for result in results if result.job.language not in ("en", "ko")],
    }
    lines += [f"right, {name}: {share_right(group)}" for name, group in groups.items() if group]
    if right := [result.seconds for result in results if result.verdict == "right"]:
        spent = sum(result.seconds for result in results)
        lines.append(f"median seconds of the right jobs: {statistics.median(right):.1f}")
        lines.append(f"all seconds per right job: {spent / len(right):.1f}")
    return "\n".join(lines)
