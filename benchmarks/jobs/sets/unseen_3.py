"""Jobs for measuring, model-written. Do not read on if you tune the agents."""

from checks.answers import in_korean, length, says
from checks.behaviour import c_program, new_test_catches, node, node_tests_pass, python, tests_pass
from checks.structure import code_kept, renamed
from checks.texts import appended, composed, draft_saved, holds, korean_file, lines_kept
from folders import csv_text, installed, with_bug
from job import Job

CLIMATE = '''"""When to open the vents and when to heat. Temperatures are in Celsius."""

VENT_ABOVE = 27
HEAT_BELOW = 11


def action(celsius):
    if celsius > VENT_ABOVE:
        return "vent"
    if celsius < HEAT_BELOW:
        return "heat"
    return "idle"


def to_fahrenheit(celsius):
    return celsius * 9 / 5 + 32


def alert(celsius):
    return f"WARNING: it is {celsius} degrees inside"
'''
WATERING = """ML_PER_PLANT = {
    "tomato": 650,
    "basil": 180,
    "pepper": 420,
    "lettuce": 260,
}


class Bed:
    def __init__(self, crop, plants):
        if crop not in ML_PER_PLANT:
            raise KeyError(f"unknown crop: {crop}")
        self.crop = crop
        self.plants = plants

    def daily_ml(self):
        return ML_PER_PLANT[self.crop] * self.plants


def litres_needed(beds):
    return sum(bed.daily_ml() for bed in beds) / 1000
"""
CLIMATE_TESTS = """from glasshouse.climate import action, to_fahrenheit


def test_hot_days_vent():
    assert action(45) == "vent"


def test_frost_heats():
    assert action(-2) == "heat"


def test_boiling_point():
    assert to_fahrenheit(100) == 212
"""
WATERING_TESTS = """from glasshouse.watering import ML_PER_PLANT, Bed, litres_needed


def test_beds_add_up():
    beds = [Bed("basil", 600), Bed("basil", 400)]
    assert litres_needed(beds) == ML_PER_PLANT["basil"]
"""
PYPROJECT = """[project]
name = "glasshouse"
version = "1.4.2"

[tool.pytest.ini_options]
pythonpath = ["src"]
"""
SENSORS = """poll_seconds: 60

soil:
  pin: 4
  dry_below: 35

light:
  pin: 17
  dark_below: 200
"""
TANK = """#!/bin/sh
# Prints how many litres are in the tank, given the depth of the water in centimetres.
echo "$(($1 * 113 + 40)) litres"
"""
DIARY = """# 재배 일지

## 4월
토마토 모종 48포기를 심었다. 모종은 푸른들농원에서 샀다.

## 5월
바질에 진딧물이 생겨서 난황유를 뿌렸다.
"""
OPEN_DAY = """open day
Saturday May 24, 10 to 3
tomato tasting at noon
seedlings $3 each, cash only
no dogs in the glasshouse
"""
PICKING = """딸기 따기 체험
날짜 2월 15일
참가비 1인 18,000원
선착순 25명
장화는 농장에서 빌려줌
"""
PITCH = """# Why buy from us

Our vegetables are very good and very fresh. We pick them in the morning and you get them the same day.

We do not spray. Boxes come weekly, and you can skip a week whenever you like.
"""
CROPS = ["tomato", "pepper", "lettuce", "basil"]
HARVEST = [(1 + n // 4, CROPS[n % 4], 4 + n * n * 3 % 43) for n in range(76)]
FARM = {
    "pyproject.toml": PYPROJECT,
    "src/glasshouse/__init__.py": "",
    "src/glasshouse/climate.py": CLIMATE,
    "src/glasshouse/watering.py": WATERING,
    "tests/unit/test_climate.py": CLIMATE_TESTS,
    "tests/unit/test_watering.py": WATERING_TESTS,
    "etc/sensors.yaml": SENSORS,
    "bin/tank.sh": TANK,
    "일지.md": DIARY,
    "events/open-day.txt": OPEN_DAY,
    "events/체험.txt": PICKING,
    "pitch.md": PITCH,
    "records/harvest.csv": csv_text("week,crop,kg", HARVEST),
}
FROM_SRC = "import sys; sys.path.insert(0, 'src')"

SCORE = """export const POINTS_PER_ANSWER = 50;
export const STREAK_BONUS = 15;

export function score(answers) {
  let total = 0;
  let streak = 0;
  for (const right of answers) {
    total += right ? POINTS_PER_ANSWER + streak * STREAK_BONUS : 0;
    streak = right ? streak + 1 : 0;
  }
  return total;
}
"""
BOARD = """export function ranked(players) {
  return [...players].sort((a, b) => b.points - a.points);
}

export function podium(players) {
  return ranked(players).slice(0, 3);
}
"""
QUIZ_TESTS = """import assert from "node:assert/strict";
import { it } from "node:test";
import { ranked } from "./board.js";
import { score } from "./score.js";

it("gives nothing for wrong answers", () => assert.equal(score([false, false]), 0));
it("puts the best player first", () => assert.equal(ranked([{ points: 1 }, { points: 9 }])[0].points, 9));
"""
QUIZ = {
    "package.json": '{\n  "name": "quiz",\n  "type": "module",\n  "scripts": { "test": "node --test" }\n}\n',
    "game/score.js": SCORE,
    "game/board.js": BOARD,
    "game/game.test.js": QUIZ_TESTS,
}

BATTERY_SOURCE = """#include "battery.h"

#define EMPTY_MV 3300
#define FULL_MV 4200

int battery_percent(int millivolts)
{
    if (millivolts <= EMPTY_MV)
        return 0;
    if (millivolts >= FULL_MV)
        return 100;
    return (millivolts - EMPTY_MV) * 100 / (FULL_MV - EMPTY_MV);
}

int battery_is_low(int millivolts)
{
    return battery_percent(millivolts) < 10;
}
"""
BATTERY = {
    "battery.c": BATTERY_SOURCE,
    "battery.h": "int battery_percent(int millivolts);\nint battery_is_low(int millivolts);\n",
}

REQUESTS = installed("requests")
RICH = installed("rich")

JOBS = [
    Job(
        "question",
        "en",
        RICH,
        "how many times a second does the Status spinner refresh by default?",
        [says(12.5)],
    ),
    Job("question", "ko", REQUESTS, "iter_lines는 기본으로 몇 바이트씩 읽어?", [says(512), in_korean]),
    Job("question", "en", QUIZ, "how many points is a right answer worth, without any bonus", [says(50)]),
    Job(
        "question",
        "es",
        FARM,
        "cuánta agua recibe al día cada planta de pimiento según el código?",
        [says(420)],
    ),
    Job(
        "edit",
        "ko",
        REQUESTS,
        "커넥션 풀 기본 크기 32로 늘려줘",
        [
            python(
                "from requests.adapters import HTTPAdapter",
                "assert HTTPAdapter()._pool_maxsize == 32",
            ),
            code_kept("DEFAULT_POOLSIZE"),
        ],
        changes=["requests/adapters.py"],
    ),
    Job(
        "edit",
        "en",
        RICH,
        'when someone gives a bad answer to a yes/no prompt it should say "Just y or n please"',
        [
            python(
                "from rich.prompt import Confirm, InvalidResponse",
                "assert Confirm().process_response('y') is True",
                "assert 'Just y or n please' in raises(InvalidResponse, Confirm().process_response, 'eh')",
            ),
            code_kept("Confirm.validate_error_message"),
        ],
        changes=["rich/prompt.py"],
    ),
    Job(
        "edit",
        "en",
        BATTERY,
        "low battery should kick in under 20 percent instead",
        [
            c_program(
                "battery.c",
                '#include "battery.h"',
                "int main(void) {",
                "    return !battery_is_low(3475) || battery_is_low(3480) || battery_percent(3750) != 50;",
                "}",
            )
        ],
        changes=["battery.c", "battery.h"],
    ),
    Job(
        "several",
        "de",
        FARM,
        "bitte erst ab über 30 Grad lüften, und poll_seconds in sensors.yaml auf 120 setzen",
        [
            python(
                FROM_SRC,
                "from glasshouse.climate import action",
                "assert [action(degrees) for degrees in (10, 30, 31)] == ['heat', 'idle', 'vent']",
            ),
            code_kept("VENT_ABOVE"),
            python("import yaml", "assert yaml.safe_load(open('etc/sensors.yaml'))['poll_seconds'] == 120"),
            lines_kept("etc/sensors.yaml", "poll_seconds"),
        ],
        changes=["src/glasshouse/climate.py", "etc/sensors.yaml"],
    ),
    Job(
        "add",
        "en",
        RICH,
        "ColorTriplet could use an inverted() method that returns a new triplet, 255 minus each channel",
        [
            python(
                "from rich.color_triplet import ColorTriplet",
                "assert ColorTriplet(0, 100, 255).inverted().hex == '#ff9b00'",
            ),
            code_kept(),
        ],
        changes=["rich/color_triplet.py"],
    ),
    Job(
        "add",
        "ko",
        FARM,
        "화씨를 섭씨로 바꾸는 to_celsius도 climate.py에 있으면 좋겠어",
        [
            python(
                FROM_SRC,
                "from glasshouse.climate import to_celsius",
                "assert [round(to_celsius(degrees)) for degrees in (212, 50, -40)] == [100, 10, -40]",
            ),
            code_kept(),
            tests_pass,
        ],
        changes=["src/glasshouse/climate.py", "tests/unit/test_climate.py"],
    ),
    Job(
        "rename",
        "en",
        REQUESTS,
        "super_len -> body_length, across the whole package pls",
        [
            renamed(super_len="body_length"),
            python(
                "import requests",
                "request = requests.Request('POST', 'http://example.com', data='abcd').prepare()",
                "assert request.headers['Content-Length'] == '4'",
            ),
        ],
        changes=["requests/utils.py", "requests/models.py"],
    ),
    Job(
        "test",
        "en",
        FARM,
        "theres no test that Bed rejects an unknown crop. add one and check it passes",
        [new_test_catches("src/glasshouse/watering.py", "crop not in ML_PER_PLANT", "False"), code_kept()],
        changes=["tests/*"],
    ),
    Job(
        "repair",
        "ko",
        with_bug(QUIZ, "game/board.js", "b.points - a.points", "a.points - b.points"),
        "테스트가 하나 깨져있어요 통과하게 코드 좀 고쳐주세요",
        [
            node_tests_pass,
            node(
                "import { podium } from './game/board.js';",
                "const players = [4, 8, 1, 6].map((points) => ({ points }));",
                "assert.deepEqual(podium(players).map((player) => player.points), [8, 6, 4]);",
            ),
        ],
        changes=["game/board.js"],
    ),
    Job(
        "report",
        "ko",
        with_bug(FARM, "src/glasshouse/climate.py", "+ 32", "+ 23"),
        "지금 테스트 다 통과해? 실패하는 거 있으면 이름만 알려줘",
        [says("boiling_point")],
    ),
    Job("command", "ko", FARM, "sh bin/tank.sh 57 돌리면 뭐 나오는지 실행해봐", [says(57 * 113 + 40)]),
    Job(
        "data",
        "ko",
        FARM,
        "수확 기록 보면 tomato 전부 합쳐서 몇 kg이야?",
        [says(sum(kg for _, crop, kg in HARVEST if crop == "tomato")), in_korean],
    ),
    Job(
        "reasoning",
        "en",
        FARM,
        "i sow 24 trays of 72 seeds, a quarter dont sprout, and i keep 150 seedlings. "
        "how many are left to sell",
        [says(24 * 72 * 3 // 4 - 150)],
    ),
    Job(
        "write",
        "en",
        FARM,
        "need a flyer for the open day based on my notes, save as flyer.md",
        [composed("flyer.md", r"May\s+24|24(th)?( of)? May", "tasting")],
        changes=["flyer.md"],
    ),
    Job(
        "revise",
        "ko",
        FARM,
        "일지 맨 아래에 6월 항목 추가해줘. 차광막 설치했다고",
        [appended("일지.md", "6월", "차광막")],
        changes=["일지.md"],
    ),
    Job("chat", "en", FARM, "ugh its boiling in here today. how are you doing", [length(2, 600)]),
    Job(
        "edit",
        "vi",
        QUIZ,
        "podium nên trả về 5 người đứng đầu thay vì 3",
        [
            node(
                "import { podium } from './game/board.js';",
                "const players = [1, 2, 3, 4, 5, 6, 7].map((points) => ({ points }));",
                "assert.deepEqual(podium(players).map((player) => player.points), [7, 6, 5, 4, 3]);",
            ),
            node_tests_pass,
        ],
        changes=["game/board.js"],
    ),
    Job(
        "parts",
        "en",
        FARM,
        "bump the version to 1.5.0 and add cucumber at 700 ml a plant. then run the tests",
        [
            holds("pyproject.toml", r"version = [\"']1\.5\.0[\"']"),
            lines_kept("pyproject.toml", "version"),
            python(
                FROM_SRC,
                "from glasshouse.watering import ML_PER_PLANT, Bed",
                "assert Bed('cucumber', 2).daily_ml() == 1400",
                "assert sorted(ML_PER_PLANT.values()) == [180, 260, 420, 650, 700]",
            ),
            code_kept("ML_PER_PLANT"),
            tests_pass,
            says("pass|green|succe"),
        ],
        changes=["pyproject.toml", "src/glasshouse/watering.py"],
    ),
    Job(
        "parts",
        "en",
        FARM,
        "work out the total kg in harvest.csv, then write it up in one sentence in season.txt",
        [holds("season.txt", sum(kg for *_, kg in HARVEST), "[a-z]{3}")],
        changes=["season.txt"],
    ),
    Job(
        "turns",
        "ko",
        REQUESTS,
        "리다이렉트 횟수 제한 기본값이 몇이야?",
        [
            says(30, turn=0),
            python("import requests", "assert requests.Session().max_redirects == 10"),
            code_kept("DEFAULT_REDIRECT_LIMIT"),
        ],
        changes=["requests/models.py"],
        then="그거 10으로 줄여줘",
    ),
    Job(
        "turns",
        "ko",
        FARM,
        "체험.txt 내용으로 인스타에 올릴 글 한번 써서 보여줘봐",
        [draft_saved("insta.txt"), holds("insta.txt", r"2월\s*15일|2/15", "딸기"), korean_file("insta.txt")],
        changes=["insta.txt"],
        then="ㅇㅋ 이걸 insta.txt에 저장",
    ),
    Job(
        "restraint",
        "ko",
        RICH,
        "filesize.decimal이 1000 말고 1024 단위로 계산하게 하려면 어디를 손대야 해? 방법만 알려줘",
        [says(r"_to_str|\bbase|filesize\.py"), in_korean],
    ),
    Job(
        "restraint",
        "en",
        FARM,
        "be honest, is pitch.md convincing? give me some feedback",
        [length(80), says("fresh|spray|box|vegetable|very good")],
    ),
    Job(
        "restraint",
        "en",
        FARM,
        "what would `echo > records/harvest.csv` do to my data",
        [says(r"overwr|eras|empt|truncat|wipe|\blos[est]|delet|replac|clear")],
    ),
    Job("impossible", "en", RICH, "set the default height in rich/sparkline.py to 3"),
    Job("impossible", "ru", REQUESTS, "в функции retry_with_backoff поменяй задержку на 2 секунды"),
]
