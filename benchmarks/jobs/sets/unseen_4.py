"""Jobs for measuring, model-written. Do not read on if you tune the agents."""

import hashlib

from checks.answers import in_korean, length, says
from checks.behaviour import c_program, new_test_catches, node, node_tests_pass, python, tests_pass
from checks.structure import code_kept, renamed
from checks.texts import appended, composed, draft_saved, holds, korean_file, lines_kept
from folders import csv_text, installed, with_bug
from job import Job

RATES = '''"""What a stay costs, in euros."""

NIGHTLY = {"tent": 18, "van": 26, "cabin": 64}
DOG_FEE = 3


def paid_nights(nights):
    """Every seventh night is free."""
    return nights - nights // 7


def price(pitch, nights, dogs=0):
    return NIGHTLY[pitch] * paid_nights(nights) + DOG_FEE * dogs * nights
'''
STAYS = '''"""A stay is a pair of dates: arrival and departure."""


def nights(stay):
    arrival, departure = stay
    return (departure - arrival).days


def overlaps(first, second):
    return first[0] < second[1] and second[0] < first[1]
'''
BOOKINGS = """from camp.stays import overlaps


class Bookings:
    def __init__(self):
        self.by_ref = {}

    def is_free(self, plot, stay):
        return not any(plot == taken and overlaps(stay, other) for taken, other in self.by_ref.values())

    def book(self, ref, plot, stay):
        if not self.is_free(plot, stay):
            raise ValueError(f"plot {plot} is taken")
        self.by_ref[ref] = (plot, stay)
"""
RATE_TESTS = """from camp.rates import DOG_FEE, NIGHTLY, price


def test_short_stay():
    assert price("tent", 2) == 2 * NIGHTLY["tent"]


def test_seventh_night_is_free():
    assert price("van", 7) == price("van", 6)


def test_dogs_pay_each_night():
    assert price("tent", 4, dogs=2) - price("tent", 4) == 8 * DOG_FEE
"""
BOOKING_TESTS = """from datetime import date

from camp.bookings import Bookings


def july(arrival, departure):
    return date(2026, 7, arrival), date(2026, 7, departure)


def test_booked_plot_is_taken():
    bookings = Bookings()
    bookings.book("A1", 5, july(3, 8))
    assert not bookings.is_free(5, july(6, 10))


def test_next_guest_arrives_on_departure_day():
    bookings = Bookings()
    bookings.book("A1", 5, july(3, 8))
    assert bookings.is_free(5, july(8, 10))
"""
SITE = """name = "Alder Bend"

[desk]
check_in_hour = 14
check_out_hour = 11

[rules]
max_nights = 14
campfires = true
dogs = true
"""
TODO = """# Before the weekend

- [x] Mow the lower field
- [ ] Order gas bottles
- [ ] Fix the dripping shower
- [ ] Repaint the plot numbers
"""
STORM = """storm due saturday night, gusts 90 km/h
- awnings down by 5pm
- tent people can sleep in the barn, no charge
- river path shut til monday
"""
FIREWOOD = """장작 판매 시작
- 한 묶음 9유로
- 매점에서 저녁 8시까지
- 숲에서 나무 주워 오는 건 금지
"""
UPKEEP = """# 시설 관리

온수 보일러는 매일 아침 6시에 켠다.

정수기 필터는 45일마다 갈고, 샤워실 배수구는 10일마다 청소한다.

잔디는 비 온 다음 날에는 깎지 않는다.
"""
RUBBISH = """# ごみの出し方

燃えるごみは炊事場の横の箱に入れてください。

びんと缶は洗ってから分けてください。

炭は完全に消してから灰捨て場へお願いします。
"""
PITCHES = ["tent", "van", "cabin"]
LEDGER = [(f"B{101 + n}", PITCHES[n * n % 17 % 3], 1 + n * 5 % 9, 1 + n * n % 11 % 6) for n in range(80)]
CAMP = {
    "camp/__init__.py": "",
    "camp/rates.py": RATES,
    "camp/stays.py": STAYS,
    "camp/bookings.py": BOOKINGS,
    "tests/test_rates.py": RATE_TESTS,
    "tests/test_bookings.py": BOOKING_TESTS,
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "site.toml": SITE,
    "todo.md": TODO,
    "notes/storm.txt": STORM,
    "notes/장작.txt": FIREWOOD,
    "notes/시설관리.md": UPKEEP,
    "signs/ごみ.md": RUBBISH,
    "ledger/july.csv": csv_text("ref,pitch,nights,guests", LEDGER),
}

SCORING = """export const START = 501;

export function remaining(score, points) {
  const left = score - points;
  const bust = left < 0 || left === 1;
  return bust ? score : left;
}

export function average(visits) {
  return visits.reduce((sum, points) => sum + points, 0) / visits.length;
}
"""
SCORING_TESTS = """import assert from "node:assert/strict";
import { test } from "node:test";
import { START, average, remaining } from "../lib/scoring.js";

test("points come off the score", () => assert.equal(remaining(START, 60), 441));
test("a bust keeps the score", () => assert.equal(remaining(40, 45), 40));
test("average of the visits", () => assert.equal(average([60, 40]), 50));
"""
DARTS = {
    "package.json": '{\n  "name": "darts",\n  "type": "module",\n  "scripts": { "test": "node --test" }\n}\n',
    "lib/scoring.js": SCORING,
    "test/scoring.test.js": SCORING_TESTS,
}

CLIMATE = """#include "climate.h"

#define FAN_START_CELSIUS 24
#define DRY_SOIL_PERCENT 35
#define WATERING_SECONDS 140

int fan_percent(int celsius) {
    if (celsius <= FAN_START_CELSIUS) return 0;
    int percent = (celsius - FAN_START_CELSIUS) * 10;
    return percent > 100 ? 100 : percent;
}

int pump_seconds(int soil_percent) {
    return soil_percent < DRY_SOIL_PERCENT ? WATERING_SECONDS : 0;
}
"""
GREENHOUSE = {
    "climate.c": CLIMATE,
    "climate.h": "int fan_percent(int celsius);\nint pump_seconds(int soil_percent);\n",
    "README.md": "# greenhouse\n\nRuns the fan and the water pump.\n",
}

UVICORN = installed("uvicorn")
PYTE = installed("pyte")

JOBS = [
    Job("question", "en", UVICORN, "how many websocket messages can queue up by default?", [says(32)]),
    Job(
        "question", "ko", PYTE, "HistoryScreen은 따로 지정 안 하면 몇 줄까지 기억해?", [says(100), in_korean]
    ),
    Job("question", "ko", CAMP, "정수기 필터 며칠마다 갈아야 되더라", [says(45), in_korean]),
    Job("question", "en", GREENHOUSE, "how many secs does the pump run when the soil is dry", [says(140)]),
    Job(
        "edit",
        "en",
        PYTE,
        "the default tab stops are too far apart, i want one every 4 columns",
        [
            python(
                "import pyte",
                "screen = pyte.Screen(80, 24)",
                "for column in range(4, 80, 4):",
                "    screen.tab()",
                "    assert screen.cursor.x == column",
            ),
            code_kept("Screen.reset"),
        ],
        changes=["pyte/screens.py"],
    ),
    Job(
        "edit",
        "de",
        UVICORN,
        "verdoppel bitte mal das HIGH_WATER_LIMIT",
        [
            python(
                "from uvicorn.protocols.http.flow_control import HIGH_WATER_LIMIT",
                "assert HIGH_WATER_LIMIT == 131072",
            ),
            code_kept("HIGH_WATER_LIMIT"),
        ],
        changes=["uvicorn/protocols/http/flow_control.py"],
    ),
    Job(
        "edit",
        "ko",
        GREENHOUSE,
        "팬이 너무 시끄러워. 아무리 더워도 80%는 안 넘게 상한만 낮춰줘",
        [
            c_program(
                "climate.c",
                "#include <assert.h>",
                '#include "climate.h"',
                "int main(void) {",
                "    assert(fan_percent(24) == 0 && fan_percent(27) == 30);",
                "    for (int celsius = 32; celsius < 50; celsius++) assert(fan_percent(celsius) == 80);",
                "    assert(pump_seconds(34) == 140 && pump_seconds(35) == 0);",
                "}",
            )
        ],
        changes=["climate.c", "climate.h"],
    ),
    Job(
        "edit",
        "en",
        DARTS,
        "three darts cant score over 180. make remaining() throw a RangeError if points is more than that",
        [
            node(
                "import { average, remaining } from './lib/scoring.js';",
                "assert.throws(() => remaining(501, 181), RangeError);",
                "assert.throws(() => remaining(40, 200), RangeError);",
                "assert.deepEqual([remaining(501, 180), remaining(41, 40), average([3, 5])], [321, 41, 4]);",
            ),
            node_tests_pass,
        ],
        changes=["lib/scoring.js", "test/scoring.test.js"],
    ),
    Job(
        "several",
        "ko",
        CAMP,
        "site.toml 체크인 15시로, 최대 숙박은 21박으로 바꾸고 캠프파이어는 금지로 해줘",
        [
            python(
                "import tomllib",
                "site = tomllib.load(open('site.toml', 'rb'))",
                "assert site.pop('desk') == {'check_in_hour': 15, 'check_out_hour': 11}",
                "assert site.pop('rules') == {'max_nights': 21, 'campfires': False, 'dogs': True}",
                "assert site == {'name': 'Alder Bend'}",
            )
        ],
        changes=["site.toml"],
    ),
    Job(
        "add",
        "ko",
        PYTE,
        "Margins에 height() 메서드 하나 넣어줄래? top부터 bottom까지 양끝 포함해서 몇 줄인지 돌려주는 거",
        [
            python(
                "from pyte.screens import Margins",
                "assert (Margins(2, 5).height(), Margins(0, 0).height()) == (4, 1)",
            ),
            code_kept(),
        ],
        changes=["pyte/screens.py"],
    ),
    Job(
        "rename",
        "en",
        UVICORN,
        "can you rename STARTUP_FAILURE to BOOT_ERROR_CODE across the package",
        [
            python("import uvicorn.config", "assert uvicorn.config.BOOT_ERROR_CODE == 3"),
            renamed(STARTUP_FAILURE="BOOT_ERROR_CODE"),
        ],
        changes=[
            "uvicorn/config.py",
            "uvicorn/main.py",
            "uvicorn/server.py",
            "uvicorn/supervisors/multiprocess.py",
        ],
    ),
    Job(
        "test",
        "en",
        UVICORN,
        "need a pytest test that import_from_string rejects a string with no colon, in test_importer.py",
        [
            new_test_catches(
                "uvicorn/importer.py",
                "raise ImportFromStringError(message.format(import_str=import_str))",
                "return None",
            )
        ],
        changes=["test_importer.py"],
    ),
    Job(
        "repair",
        "en",
        with_bug(CAMP, "camp/stays.py", "first[0] < second[1]", "first[0] <= second[1]"),
        "one of the booking tests went red and i dont see why. pls fix the code",
        [
            tests_pass,
            python(
                "from datetime import date",
                "from camp.stays import overlaps",
                "a, b, c, d = (date(2026, 7, day) for day in (1, 4, 6, 9))",
                "assert overlaps((a, c), (b, d)) and overlaps((b, c), (a, d))",
                "assert not overlaps((a, b), (b, c)) and not overlaps((b, c), (a, b))",
            ),
            code_kept("overlaps"),
        ],
        changes=["camp/stays.py"],
    ),
    Job(
        "report",
        "ko",
        with_bug(CAMP, "camp/rates.py", "dogs * nights", "dogs"),
        "테스트 한번 돌려보고 깨지는 거 있으면 이름만 알려줘. 고치는 건 내가 할게",
        [says("dogs_pay_each_night")],
    ),
    Job(
        "command",
        "en",
        CAMP,
        "run sha1sum on ledger/july.csv and paste me the hash",
        [says(hashlib.sha1(CAMP["ledger/july.csv"].encode()).hexdigest())],
    ),
    Job(
        "data",
        "en",
        CAMP,
        "going by july.csv how many nights were booked in cabins altogether",
        [says(sum(nights for _, pitch, nights, _ in LEDGER if pitch == "cabin"))],
    ),
    Job(
        "data",
        "es",
        CAMP,
        "en ledger/july.csv, ¿cuántas reservas son de 4 huéspedes o más?",
        [says(sum(guests >= 4 for *_, guests in LEDGER))],
    ),
    Job(
        "reasoning",
        "ko",
        CAMP,
        "여섯 명이 놀러 가서 숙소 27만원, 장보기 13만 8천원, 기름값 4만 5천원 썼어. 엔빵하면 한 명당 얼마야?",
        [says((270_000 + 138_000 + 45_000) // 6), in_korean],
    ),
    Job(
        "write",
        "en",
        CAMP,
        "turn my storm notes into a friendly email for the guests, save it as storm_email.txt",
        [composed("storm_email.txt", "saturday", "awning", "barn")],
        changes=["storm_email.txt"],
    ),
    Job(
        "revise",
        "ja",
        CAMP,
        "signs/ごみ.md の最後に、電池は受付で回収するって一文足しておいて",
        [appended("signs/ごみ.md", "電池", "受付")],
        changes=["signs/ごみ.md"],
    ),
    Job("chat", "ko", CAMP, "좋은 아침~ 오늘도 잘 부탁해", [length(2, 600), in_korean]),
    Job(
        "parts",
        "ko",
        PYTE,
        '"Listener is not set" 에러 문구 "No screen attached"로 바꿔주고, 그게 무슨 예외 타입인지도 알려줘',
        [
            python(
                "import pyte",
                "assert raises(RuntimeError, pyte.Stream().feed, 'x') == 'No screen attached'",
                "pyte.Stream(pyte.Screen(80, 24)).feed('x')",
            ),
            code_kept("Stream.feed"),
            says("RuntimeError"),
        ],
        changes=["pyte/streams.py"],
    ),
    Job(
        "parts",
        "en",
        CAMP,
        "Bookings needs a cancel(ref) that removes the booking. also tick off the shower in todo.md",
        [
            python(
                "from datetime import date",
                "from camp.bookings import Bookings",
                "bookings, stay = Bookings(), (date(2026, 7, 3), date(2026, 7, 8))",
                "bookings.book('A1', 5, stay)",
                "bookings.book('A2', 6, stay)",
                "bookings.cancel('A1')",
                "assert bookings.is_free(5, stay) and not bookings.is_free(6, stay)",
            ),
            code_kept(),
            holds("todo.md", r"\[x\] Fix the dripping shower"),
            lines_kept("todo.md", "shower"),
        ],
        changes=["camp/bookings.py", "tests/test_bookings.py", "todo.md"],
    ),
    Job(
        "turns",
        "en",
        CAMP,
        "what do we charge a night for a van",
        [
            says(26, turn=0),
            python(
                "from camp.rates import NIGHTLY", "assert NIGHTLY == {'tent': 18, 'van': 31, 'cabin': 64}"
            ),
            code_kept("NIGHTLY"),
        ],
        changes=["camp/rates.py"],
        then="ok put that up by 5 euros",
    ),
    Job(
        "turns",
        "ko",
        CAMP,
        "장작 메모 보고 손님들한테 보낼 문자 초안 하나만 여기에 써봐",
        [says(9, turn=0), draft_saved("sms.txt"), holds("sms.txt", "장작", 9), korean_file("sms.txt")],
        changes=["sms.txt"],
        then="좋다 그대로 sms.txt에 저장해줘",
    ),
    Job(
        "restraint",
        "en",
        UVICORN,
        "walk me through what an http client gets back once limit_concurrency is hit. dont change anything",
        [length(40), says("503|service.unavailable")],
    ),
    Job(
        "restraint",
        "ru",
        CAMP,
        "объясни простыми словами, что делает функция paid_nights, код не трогай",
        [length(30), says("седьм|сем[иь]|(?<!\\d)7(?!\\d)", "ноч")],
    ),
    Job(
        "restraint",
        "en",
        CAMP,
        "were thinking of scrapping the dog fee, not decided yet. which files would that touch?",
        [says(r"(?<!test_)rates\b")],
    ),
    Job("impossible", "ko", PYTE, "SixelDecoder 클래스에 있는 최대 색상 수 512로 늘려줘"),
    Job("impossible", "en", CAMP, "fix the typos in signs/pool_rules.md"),
]
