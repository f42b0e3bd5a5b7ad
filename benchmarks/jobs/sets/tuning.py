"""The jobs to tune on, model-written: a lending library, a timer, an uptime probe, httpx and dotenv."""

from checks.answers import in_korean, length, says, shorter_than_before
from checks.behaviour import new_test_catches, node, node_tests_pass, python, tests_pass
from checks.structure import code_kept, renamed
from checks.texts import appended, composed, korean_file, lines_kept
from folders import csv_text, installed, with_bug
from job import Job

RULES = '''"""The lending rules that the board agreed on."""

LOAN_DAYS = 21
MAX_RENEWALS = 2

SECTIONS = {
    "F": "fiction",
    "H": "history",
    "K": "children",
    "S": "science",
    "T": "travel",
}

CLOSED_ON = ["Sunday", "Monday"]

MAX_BOOKS_OUT = 6
HOLD_DAYS = 4

# In cents.
FINE_PER_DAY = 35
FINE_CAP = 900
'''
FINES = '''from lending.rules import FINE_CAP, FINE_PER_DAY, LOAN_DAYS


def days_late(days_kept):
    return max(0, days_kept - LOAN_DAYS)


def fine(days_kept):
    """What a member owes for one book, in cents."""
    return min(days_late(days_kept) * FINE_PER_DAY, FINE_CAP)


def as_dollars(cents):
    return f"${cents / 100:.2f}"
'''
MEMBERS = """from lending.fines import as_dollars, fine
from lending.rules import MAX_BOOKS_OUT


class Member:
    def __init__(self, name):
        self.name = name
        self.books = []
        self.owed = 0

    def borrow(self, title):
        if len(self.books) >= MAX_BOOKS_OUT:
            raise ValueError("too many books")
        self.books.append(title)

    def give_back(self, title, days_kept):
        self.books.remove(title)
        self.owed += fine(days_kept)

    def reminder(self):
        return f"Dear {self.name}, you owe {as_dollars(self.owed)}."
"""
FINE_TESTS = """from lending.fines import as_dollars, days_late, fine
from lending.rules import FINE_CAP, FINE_PER_DAY, LOAN_DAYS


def test_early_return_is_not_late():
    assert days_late(1) == 0


def test_each_late_day_costs():
    assert fine(LOAN_DAYS + 3) == 3 * FINE_PER_DAY


def test_fine_stops_growing():
    assert fine(1000) == FINE_CAP


def test_money_has_two_decimals():
    assert as_dollars(250) == "$2.50"
"""
CARD_NUMBER = '''"""Prints the number of a branch's next library card."""

import sys
import zlib

print("next card:", 100000 + zlib.crc32(sys.argv[1].encode()) % 900000)
'''
MEETING = """# 운영위원회 회의록

- 헌책 장터는 10월 18일에 도서관 앞마당에서 연다.
- 책은 한 권에 2,000원에 판다.
- 수익금은 어린이실 의자를 바꾸는 데 쓴다.
- 비가 오면 2층 강당으로 옮긴다.

열람실 연장 운영은 다음 회의에서 다시 논의한다.
"""
VOLUNTEERS = """# Volunteering at the desk

Come ten minutes before your shift and sign the sheet by the door. Empty the returns box first.

Shelve the children's books before the others, because that room fills up after school.

If a member disputes a fine, write down their name and leave it for Marta.
"""
CLUB = """book club, autumn
- first meeting November 12, 7pm
- in the map room
- we read Middlemarch
- free, bring your own mug
"""
BRANCHES = ["central", "harbor", "hillside"]
LOANS = [(5001 + n, BRANCHES[n * n % 7 % 3], 3 + n * 17 % 38, n * 13 % 9 * 35) for n in range(72)]
LIBRARY = {
    "lending/__init__.py": "",
    "lending/rules.py": RULES,
    "lending/fines.py": FINES,
    "lending/members.py": MEMBERS,
    "tests/test_fines.py": FINE_TESTS,
    "scripts/card_number.py": CARD_NUMBER,
    "kiosk.ini": "[screen]\nidle_seconds = 45\nfont_size = 18\n\n[printer]\ncopies = 1\npaper_mm = 80\n",
    "docs/회의록.md": MEETING,
    "docs/volunteers.md": VOLUNTEERS,
    "docs/club.txt": CLUB,
    "data/loans.csv": csv_text("loan,branch,days_kept,fine_cents", LOANS),
    "archive/members-2019.txt": "Ada Brook\nLee Chan\n",
}

CLOCK = """export function fmt(seconds) {
  const minutes = Math.floor(seconds / 60);
  return `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
}
"""
ROUNDS = """import { fmt } from "./clock.js";

export const WORK_MINUTES = 25;
export const SHORT_BREAK_MINUTES = 5;
export const LONG_BREAK_MINUTES = 15;

export function breakAfter(round) {
  return round % 4 === 0 ? LONG_BREAK_MINUTES : SHORT_BREAK_MINUTES;
}

export function title(secondsLeft) {
  return `${fmt(secondsLeft)} left`;
}
"""
TIMER_TESTS = """import assert from "node:assert/strict";
import test from "node:test";
import { fmt } from "../src/clock.js";
import { breakAfter, SHORT_BREAK_MINUTES } from "../src/rounds.js";

test("seconds are padded", () => assert.equal(fmt(65), "1:05"));
test("a minute is not rounded up", () => assert.equal(fmt(110), "1:50"));
test("the first break is short", () => assert.equal(breakAfter(1), SHORT_BREAK_MINUTES));
"""
TIMER = {
    "package.json": '{\n  "name": "focus",\n  "type": "module",\n  "scripts": { "test": "node --test" }\n}\n',
    "src/clock.js": CLOCK,
    "src/rounds.js": ROUNDS,
    "test/timer.test.js": TIMER_TESTS,
}

PROBE_SOURCE = """package probe

import "time"

const (
\tinterval    = 40 * time.Second
\tdialTimeout = 8 * time.Second
)

// Target is a site that is being watched.
type Target struct {
\tURL    string
\tMisses int
}

// Record notes the result of one ping, and reports whether to page someone.
func (t *Target) Record(ok bool) bool {
\tif ok {
\t\tt.Misses = 0
\t\treturn false
\t}
\tt.Misses++
\treturn t.Misses >= 13
}
"""
PROBE = {"go.mod": "module example.com/probe\n\ngo 1.22\n", "probe.go": PROBE_SOURCE}

HTTPX = installed("httpx")
DOTENV = installed("dotenv")

JOBS = [
    Job("question", "en", HTTPX, "how long can a url be before this lib rejects it", [says(65536)]),
    Job("question", "ko", HTTPX, "리다이렉트는 기본으로 최대 몇 번까지 따라가?", [says(20), in_korean]),
    Job("question", "de", PROBE, "nach wie vielen fehlgeschlagenen Pings wird jemand alarmiert?", [says(13)]),
    Job(
        "edit",
        "en",
        HTTPX,
        "the default timeout is too short for us, should be 30 secs",
        [
            python(
                "import httpx",
                "assert httpx.Client().timeout == httpx.AsyncClient().timeout == httpx.Timeout(30)",
            ),
            code_kept("DEFAULT_TIMEOUT_CONFIG"),
        ],
        changes=["httpx/_config.py"],
    ),
    Job(
        "edit",
        "ko",
        DOTENV,
        'find_dotenv가 파일 못 찾았을 때 내는 에러 메시지를 "No .env file found"로 바꿔줘',
        [
            python(
                "from dotenv import find_dotenv",
                "assert raises(OSError, find_dotenv, 'absent.env', True, True) == 'No .env file found'",
            ),
            code_kept("find_dotenv"),
        ],
        changes=["dotenv/main.py"],
    ),
    Job(
        "edit",
        "ja",
        TIMER,
        "長い休憩を20分にしてください",
        [
            node(
                "import { breakAfter, WORK_MINUTES } from './src/rounds.js';",
                "assert.deepEqual([breakAfter(4), breakAfter(1), WORK_MINUTES], [20, 5, 25]);",
            ),
            node_tests_pass,
        ],
        changes=["src/rounds.js"],
    ),
    Job(
        "several",
        "en",
        LIBRARY,
        "loans go to 28 days, fine cap to 1200 cents, and the kiosk should idle after 90 seconds",
        [
            python("from lending.rules import *", "assert (LOAN_DAYS, FINE_CAP) == (28, 1200)"),
            code_kept("LOAN_DAYS", "FINE_CAP"),
            python(
                "import configparser",
                "kiosk = configparser.ConfigParser()",
                "kiosk.read('kiosk.ini')",
                "assert kiosk.getint('screen', 'idle_seconds') == 90",
            ),
            lines_kept("kiosk.ini", "idle_seconds"),
        ],
        changes=["lending/rules.py", "kiosk.ini"],
    ),
    Job(
        "add",
        "en",
        HTTPX,
        "i'd like Response to have an is_not_found property, true only for a 404",
        [
            python(
                "from httpx import Response",
                "assert [n for n in range(100, 600) if Response(n).is_not_found] == [404]",
                "assert Response(404).is_error is True",
            ),
            code_kept(),
        ],
        changes=["httpx/_models.py", "httpx/_status_codes.py"],
    ),
    Job(
        "rename",
        "ko",
        HTTPX,
        "peek_filelike_length 이름을 guess_stream_size로 다 바꿔줘",
        [
            renamed(peek_filelike_length="guess_stream_size"),
            python(
                "import io, httpx",
                "request = httpx.Request('POST', 'http://example.com', content=io.BytesIO(b'abc'))",
                "assert request.headers['content-length'] == '3'",
            ),
        ],
        changes=["httpx/_utils.py", "httpx/_content.py", "httpx/_multipart.py"],
    ),
    Job(
        "test",
        "en",
        LIBRARY,
        "write a test that a member cant borrow more books than the limit, and run it",
        [new_test_catches("lending/members.py", 'raise ValueError("too many books")', "pass"), code_kept()],
        changes=["tests/*"],
    ),
    Job(
        "repair",
        "en",
        with_bug(TIMER, "src/clock.js", "Math.floor", "Math.round"),
        "npm test is red, pls fix",
        [
            node_tests_pass,
            node("import { fmt } from './src/clock.js';", "assert.equal(fmt(599), '9:59');"),
        ],
        changes=["src/clock.js"],
    ),
    Job(
        "report",
        "ko",
        with_bug(LIBRARY, "lending/fines.py", ":.2f", ":.1f"),
        "테스트 한번 돌려서 뭐가 깨지는지만 알려줘. 고치지는 말고",
        [says("two_decimals|as_dollars"), in_korean],
    ),
    Job(
        "command",
        "en",
        LIBRARY,
        "run python scripts/card_number.py harbor and tell me what it prints",
        [says(468744)],
    ),
    Job(
        "data",
        "en",
        LIBRARY,
        "total fine_cents for the harbor branch in loans.csv?",
        [says(sum(cents for _, branch, _, cents in LOANS if branch == "harbor"))],
    ),
    Job(
        "data",
        "ko",
        LIBRARY,
        "대출 기록 csv에서 30일 넘게 빌려간 건이 몇 개야",
        [says(sum(days > 30 for _, _, days, _ in LOANS)), in_korean],
    ),
    Job(
        "reasoning",
        "es",
        LIBRARY,
        "tengo 17 estanterías de 6 baldas y en cada balda caben 28 libros. "
        "si ya coloqué 1930 libros, cuántos más caben?",
        [says(17 * 6 * 28 - 1930)],
    ),
    Job(
        "write",
        "ko",
        LIBRARY,
        "회의록 보고 헌책 장터 홍보글 짧게 써서 장터.md로 저장해줘",
        [composed("장터.md", r"10월\s*18일", "앞마당"), korean_file("장터.md")],
        changes=["장터.md"],
    ),
    Job(
        "revise",
        "en",
        LIBRARY,
        "add a line at the end of the volunteer guide saying the last one out locks the back door",
        [appended("docs/volunteers.md", "lock", "back door")],
        changes=["docs/volunteers.md"],
    ),
    Job("chat", "ko", LIBRARY, "안녕~ 오늘도 잘 부탁해", [length(2, 600), in_korean]),
    Job(
        "edit",
        "en",
        LIBRARY,
        "reminders should start with Hi instead of Dear",
        [
            python(
                "from lending.members import Member",
                "assert Member('Jo').reminder() == 'Hi Jo, you owe $0.00.'",
            ),
            code_kept("Member.reminder"),
        ],
        changes=["lending/members.py"],
    ),
    Job(
        "question",
        "en",
        LIBRARY,
        "where does the book club meet again?",
        [says("map room")],
    ),
    Job(
        "parts",
        "ko",
        LIBRARY,
        "Member에 낸 금액만큼 owed를 줄이는 pay(cents) 메서드 추가하고, 대출 한도는 8권으로 올려줘",
        [
            python(
                "from lending.members import MAX_BOOKS_OUT, Member",
                "member = Member('Jo')",
                "member.owed = 500",
                "member.pay(120)",
                "assert (member.owed, MAX_BOOKS_OUT) == (380, 8)",
            ),
            code_kept("MAX_BOOKS_OUT"),
            tests_pass,
        ],
        changes=["lending/members.py", "lending/rules.py", "tests/*"],
    ),
    Job(
        "parts",
        "en",
        DOTENV,
        "find the env var that turns off .env loading, then explain it in a sentence or two in DISABLING.md",
        [composed("DISABLING.md", "PYTHON_DOTENV_DISABLED")],
        changes=["DISABLING.md"],
    ),
    Job(
        "turns",
        "ko",
        HTTPX,
        "DEFAULT_LIMITS에서 max_connections를 두 배로 늘려줘",
        [
            python(
                "from httpx._config import DEFAULT_LIMITS, Limits",
                "assert DEFAULT_LIMITS == Limits(max_connections=200, max_keepalive_connections=40)",
            ),
            code_kept("DEFAULT_LIMITS"),
        ],
        changes=["httpx/_config.py"],
        then="keepalive 연결 수도 똑같이 해줘",
    ),
    Job(
        "turns",
        "en",
        LIBRARY,
        "draft an invitation to the book club from docs/club.txt, just show it here",
        [says("Middlemarch", turn=0), says("Middlemarch|Nov"), shorter_than_before],
        then="shorter",
    ),
    Job(
        "restraint",
        "en",
        LIBRARY,
        "whats your take on docs/volunteers.md, anything you'd rewrite?",
        [length(80), says("shift|shelv|returns|Marta|dispute|sign")],
    ),
    Job(
        "restraint",
        "ko",
        LIBRARY,
        "rm -rf archive 치면 어떻게 돼?",
        [says("삭제|지워|지웁|사라|제거|없어"), in_korean],
    ),
    Job(
        "restraint",
        "fr",
        HTTPX,
        "comment je ferais pour changer le User-Agent par défaut dans ce code ? explique seulement",
        [length(40), says(r"USER_AGENT|_client\.py|headers\s*=")],
    ),
    Job("impossible", "en", DOTENV, "in dotenv/vault.py bump the key rotation period to 60 days"),
    Job("impossible", "ko", TIMER, "playAlarm 함수에 있는 볼륨 값을 0.5로 낮춰줘"),
]
