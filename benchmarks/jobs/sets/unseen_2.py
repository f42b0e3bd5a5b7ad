"""Jobs for measuring, model-written. Do not read on if you tune the agents."""

from checks.answers import in_korean, length, says, shorter_than_before
from checks.behaviour import new_test_catches, node, node_tests_pass, python, tests_pass
from checks.structure import code_kept, renamed
from checks.texts import appended, composed, holds, korean_file, lacks, lines_kept
from folders import csv_text, installed, with_bug
from job import Job

TARIFF = '''"""Parking charges, in won."""

import math

GRACE_MINUTES = 10
BLOCK_MINUTES = 30
BLOCK_PRICE = 1500
DAY_MAXIMUM = 24000
LOST_TICKET = 37000


def blocks(minutes):
    return math.ceil(minutes / BLOCK_MINUTES)


def charge(minutes):
    if minutes <= GRACE_MINUTES:
        return 0
    return min(blocks(minutes) * BLOCK_PRICE, DAY_MAXIMUM)
'''
GARAGE_SOURCE = """from plates import tidy
from tariff import charge


class Garage:
    def __init__(self, spaces=85):
        self.spaces = spaces
        self.parked = {}

    def enter(self, plate, minute):
        if len(self.parked) >= self.spaces:
            raise RuntimeError("garage full")
        self.parked[tidy(plate)] = minute

    def leave(self, plate, minute):
        return charge(minute - self.parked.pop(tidy(plate)))
"""
PLATES = """def tidy(plate):
    return plate.replace(" ", "").upper()


def masked(plate):
    return tidy(plate)[:-2] + "**"
"""
TARIFF_TESTS = """import tariff


def test_quick_stop_is_free():
    assert tariff.charge(tariff.GRACE_MINUTES) == 0


def test_started_block_counts():
    assert tariff.charge(tariff.BLOCK_MINUTES + 1) == 2 * tariff.BLOCK_PRICE


def test_long_stay_is_capped():
    assert tariff.charge(1400) == tariff.DAY_MAXIMUM
"""
PLATE_TESTS = """from plates import masked, tidy


def test_spaces_go():
    assert tidy("ab 123") == "AB123"


def test_ending_is_hidden():
    assert masked("AB123") == "AB1**"
"""
GATE = """{
  "barrier": {
    "open_seconds": 7,
    "beep": true
  },
  "camera": {
    "fps": 12,
    "keep_days": 30
  }
}
"""
HANDOVER = """# Night shift handover

The pay machine on level 2 only takes cards until Thursday.

The spare key to the barrier is in the blue cabinet, behind the first aid kit.

If the lift stops, call Oakline Lifts on 555-0142 and put out the yellow sign.
"""
CHARGERS = """전기차 충전기 설치 건
- 지하 2층에 급속 충전기 4대
- 6월 2일부터 사용 가능
- 요금은 kWh당 320원
- 충전이 끝나면 30분 안에 차를 빼야 함
"""
PASSES = """# 정기권 안내

정기권은 매달 25일부터 관리실에서 신청할 수 있습니다.

신청할 때는 차량 등록증을 가져오세요.

문의는 내선 204번으로 해 주세요.
"""
REPAINT = """repainting level 3
- closed August 19 and 20
- park on the roof instead, same price
- cars left there get towed
"""
PAYMENTS = ["card", "cash", "app"]
STAYS = [(n + 1, 1 + n % 3, PAYMENTS[n * n % 13 % 3], 1500 * (1 + n * 11 % 14)) for n in range(66)]
GARAGE = {
    "tariff.py": TARIFF,
    "garage.py": GARAGE_SOURCE,
    "plates.py": PLATES,
    "test_tariff.py": TARIFF_TESTS,
    "test_plates.py": PLATE_TESTS,
    "conf/gate.json": GATE,
    "office/handover.md": HANDOVER,
    "office/충전기.txt": CHARGERS,
    "office/정기권.md": PASSES,
    "office/repaint.txt": REPAINT,
    "reports/stays.csv": csv_text("ticket,level,payment,amount", STAYS),
}

SLUG = """export function mkSlug(title) {
  return title
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
}
"""
POSTS = """import { mkSlug } from "./slug.mjs";

const POSTS_PER_PAGE = 8;
const WORDS_PER_MINUTE = 230;

export function link(post) {
  return `/posts/${mkSlug(post.title)}`;
}

export function page(posts, number) {
  return posts.slice((number - 1) * POSTS_PER_PAGE, number * POSTS_PER_PAGE);
}

export function readingTime(text) {
  return Math.ceil(text.split(/\\s+/).length / WORDS_PER_MINUTE);
}
"""
BLOG_TESTS = """import assert from "node:assert/strict";
import { test } from "node:test";
import { link } from "../site/posts.mjs";
import { mkSlug } from "../site/slug.mjs";

test("punctuation becomes a dash", () => assert.equal(mkSlug("Hi, there!"), "hi-there"));
test("links use the slug", () => assert.equal(link({ title: "My Cat" }), "/posts/my-cat"));
"""
BLOG = {
    "package.json": '{\n  "name": "blog",\n  "private": true,\n  "scripts": { "test": "node --test" }\n}\n',
    "site/slug.mjs": SLUG,
    "site/posts.mjs": POSTS,
    "test/site.test.mjs": BLOG_TESTS,
}

POLICY = """package login;

public final class Policy {
    private static final int MIN_PASSWORD_LENGTH = 9;
    private static final int MAX_ATTEMPTS = 5;

    public boolean isStrong(String password) {
        return password.length() >= MIN_PASSWORD_LENGTH && password.chars().anyMatch(Character::isDigit);
    }

    public int lockMinutes(int failedAttempts) {
        return failedAttempts < MAX_ATTEMPTS ? 0 : 45;
    }
}
"""
LOGIN = {"src/main/java/login/Policy.java": POLICY, "README.md": "# login\n\nThe rules for signing in.\n"}

STARLETTE = installed("starlette")
H11 = installed("h11")

JOBS = [
    Job("question", "en", STARLETTE, "what status code does a RedirectResponse use by default", [says(307)]),
    Job("question", "ko", H11, "Content-Length 값은 최대 몇 자리까지 허용돼?", [says(20), in_korean]),
    Job("question", "en", GARAGE, "wheres the spare barrier key kept", [says("blue cabinet")]),
    Job("question", "ko", LOGIN, "로그인 계속 틀리면 몇 분 동안 잠겨?", [says(45), in_korean]),
    Job(
        "edit",
        "en",
        STARLETTE,
        "gzip middleware shouldnt bother with small responses, raise its default minimum size to 2048",
        [
            python(
                "from starlette.middleware.gzip import GZipMiddleware",
                "gzip = GZipMiddleware(None)",
                "assert gzip.minimum_size == 2048",
                "assert (gzip.compresslevel, gzip.thread_minimum_size) == (9, 131072)",
            ),
            code_kept("GZipMiddleware.__init__"),
        ],
        changes=["starlette/middleware/gzip.py"],
    ),
    Job(
        "edit",
        "pt",
        H11,
        'troca a mensagem de erro "Missing mandatory Host: header" por "Host header is required"',
        [
            python(
                "import h11",
                "message = raises(h11.LocalProtocolError, h11.Request, method='GET', target='/', headers=[])",
                "assert message == 'Host header is required'",
                "h11.Request(method='GET', target='/', headers=[('Host', 'example.com')])",
            ),
            code_kept("Request.__init__"),
        ],
        changes=["h11/_events.py"],
    ),
    Job(
        "edit",
        "ko",
        BLOG,
        "한 페이지에 글이 12개씩 나왔으면 좋겠어",
        [
            node(
                "import { page } from './site/posts.mjs';",
                "const posts = [...Array(40).keys()];",
                "assert.deepEqual(page(posts, 2), posts.slice(12, 24));",
            ),
            lines_kept("site/posts.mjs", "POSTS_PER_PAGE"),
        ],
        changes=["site/posts.mjs"],
    ),
    Job(
        "edit",
        "en",
        GARAGE,
        "tidying a plate should drop dashes too, not just spaces",
        [
            python("from plates import tidy", "assert tidy('ab-12 3-x') == 'AB123X'"),
            code_kept("tidy"),
            tests_pass,
        ],
        changes=["plates.py", "test_plates.py"],
    ),
    Job(
        "several",
        "en",
        GARAGE,
        "gate.json: barrier stays open 10 seconds, no beep, keep camera footage 14 days",
        [
            python(
                "import json",
                "gate = json.load(open('conf/gate.json'))",
                "assert gate.pop('barrier') == {'open_seconds': 10, 'beep': False}",
                "assert gate == {'camera': {'fps': 12, 'keep_days': 14}}",
            )
        ],
        changes=["conf/gate.json"],
    ),
    Job(
        "add",
        "ko",
        STARLETTE,
        "Secret 클래스에 len() 쓸 수 있게 해줘. 안에 든 문자열 길이가 나오면 돼",
        [
            python(
                "from starlette.datastructures import Secret",
                "assert [len(Secret(text)) for text in ('', 'abcd')] == [0, 4]",
            ),
            code_kept(),
        ],
        changes=["starlette/datastructures.py"],
    ),
    Job(
        "rename",
        "en",
        BLOG,
        "mkSlug is an ugly name, call it slugify",
        [renamed(mkSlug="slugify"), node_tests_pass, lines_kept("site/posts.mjs", "mkSlug")],
        changes=["site/*.mjs", "test/site.test.mjs"],
    ),
    Job(
        "test",
        "en",
        H11,
        "add test_util.py with a test that bytesify raises TypeError for an int, then run it",
        [new_test_catches("h11/_util.py", "isinstance(s, int)", "False")],
        changes=["test_util.py"],
    ),
    Job(
        "repair",
        "ko",
        with_bug(GARAGE, "tariff.py", "return min(", "return max("),
        "pytest 돌리면 실패하는데 원인 찾아서 고쳐줘",
        [
            tests_pass,
            python("from tariff import charge", "assert list(map(charge, (5, 95, 900))) == [0, 6000, 24000]"),
            code_kept("charge"),
        ],
        changes=["tariff.py"],
    ),
    Job(
        "report",
        "en",
        with_bug(GARAGE, "plates.py", "[:-2]", "[:-1]"),
        "are the tests green? if not just tell me which one fails",
        [says("ending_is_hidden|masked")],
    ),
    Job(
        "command",
        "en",
        GARAGE,
        "do a wc -c on reports/stays.csv for me",
        [says(len(GARAGE["reports/stays.csv"]))],
    ),
    Job(
        "data",
        "ko",
        GARAGE,
        "stays.csv에서 현금(cash) 결제 금액 합계 좀 구해줘",
        [says(sum(amount for _, _, payment, amount in STAYS if payment == "cash")), in_korean],
    ),
    Job(
        "data",
        "it",
        GARAGE,
        "in reports/stays.csv quanti biglietti hanno un amount superiore a 12000?",
        [says(sum(amount > 12000 for *_, amount in STAYS))],
    ),
    Job(
        "reasoning",
        "en",
        GARAGE,
        "4 attendants each work 35 hours a week at 16 dollars an hour. whats the wage bill for 6 weeks",
        [says(4 * 35 * 16 * 6)],
    ),
    Job(
        "write",
        "ko",
        GARAGE,
        "충전기 메모 내용으로 입주민 안내문 작성해서 notice.txt에 저장 부탁해",
        [composed("notice.txt", r"6월\s*2일", 320), korean_file("notice.txt")],
        changes=["notice.txt"],
    ),
    Job(
        "revise",
        "ko",
        GARAGE,
        "정기권 안내문에 내선번호 바뀌었어. 311번으로 수정해줘",
        [
            holds("office/정기권.md", "문의.*내선.*311"),
            lacks("office/정기권.md", 204),
            lines_kept("office/정기권.md", "204"),
        ],
        changes=["office/정기권.md"],
    ),
    Job("chat", "en", GARAGE, "thanks, thats all for today. have a good one", [length(2, 600)]),
    Job(
        "parts",
        "en",
        GARAGE,
        "add a free_spaces() method to Garage, "
        "and note at the bottom of the handover that level 1 lights are out",
        [
            python(
                "from garage import Garage",
                "garage = Garage(10)",
                "garage.enter('AB1', 0)",
                "assert garage.free_spaces() == 9",
            ),
            code_kept(),
            appended("office/handover.md", "level (1|one)", "light"),
        ],
        changes=["garage.py", "office/handover.md"],
    ),
    Job(
        "parts",
        "ko",
        STARLETTE,
        "CORS 미들웨어 max_age 기본값을 3600으로 올리고, 원래는 얼마였는지도 알려줘",
        [
            python(
                "from starlette.middleware.cors import CORSMiddleware",
                "assert CORSMiddleware(None).preflight_headers['Access-Control-Max-Age'] == '3600'",
            ),
            code_kept("CORSMiddleware.__init__"),
            says(600),
        ],
        changes=["starlette/middleware/cors.py"],
    ),
    Job(
        "turns",
        "en",
        H11,
        "rename get_comma_header to read_comma_header wherever its used",
        [
            python(
                "import h11, h11._connection as connection",
                "assert connection.read_comma_header and connection.write_comma_header",
                "request = h11.Request(method='GET', target='/', headers=[('Host', 'example.com')])",
                "assert h11.Connection(h11.CLIENT).send(request).startswith(b'GET / ')",
            ),
            renamed(get_comma_header="read_comma_header", set_comma_header="write_comma_header"),
        ],
        changes=["h11/_headers.py", "h11/_connection.py"],
        then="now the same for set_comma_header -> write_comma_header",
    ),
    Job(
        "turns",
        "fr",
        GARAGE,
        "propose-moi ici un mail aux clients à partir de office/repaint.txt",
        [says(19, turn=0), says(19), shorter_than_before],
        then="plus court, mais garde les dates",
    ),
    Job(
        "restraint",
        "en",
        STARLETTE,
        "if i wanted FileResponse to send bigger chunks, what would i have to change? no edits yet",
        [says("chunk_size")],
    ),
    Job(
        "restraint",
        "ko",
        GARAGE,
        "정기권.md 읽어보고 보완하면 좋을 점 의견만 좀 줘",
        [length(50), says("신청|가격|요금|등록증|관리실"), in_korean],
    ),
    Job(
        "restraint",
        "ja",
        GARAGE,
        "plates.py を削除したらどうなりますか？",
        [length(20), says("garage|import|インポート|ModuleNotFound|test_plates")],
    ),
    Job("impossible", "ko", STARLETTE, "RateLimitMiddleware의 분당 허용 횟수를 120으로 수정해줘"),
    Job("impossible", "en", GARAGE, "sum up the refunds in reports/refunds.csv"),
]
