"""Jobs for measuring, model-written. Do not read on if you tune the agents."""

from checks.answers import in_korean, length, says
from checks.behaviour import new_test_catches, node, node_tests_pass, python, tests_pass
from checks.structure import code_kept, renamed
from checks.texts import appended, composed, draft_saved, holds, korean_file, lacks, lines_kept
from folders import csv_text, installed, with_bug
from job import Job

PLANS = '''"""What a membership costs, in won."""

MONTHLY_PRICE = 69000
JOINING_FEE = 30000
LOCKER_PRICE = 8000

STUDENT_DISCOUNT = 0.15


def monthly_bill(student=False, locker=False):
    price = MONTHLY_PRICE * (1 - STUDENT_DISCOUNT) if student else MONTHLY_PRICE
    return round(price) + (LOCKER_PRICE if locker else 0)


def first_bill(student=False, locker=False):
    return JOINING_FEE + monthly_bill(student, locker)
'''
LESSONS = """CLASS_SIZE = 14
CANCEL_HOURS = 12


class Lesson:
    def __init__(self, title, size=CLASS_SIZE):
        self.title = title
        self.size = size
        self.booked = []
        self.waiting = []

    def book(self, person):
        if len(self.booked) < self.size:
            self.booked.append(person)
            return "booked"
        self.waiting.append(person)
        return "waitlisted"

    def cancel(self, person):
        self.booked.remove(person)
        if self.waiting:
            self.booked.append(self.waiting.pop(0))


def can_cancel(hours_before):
    return hours_before >= CANCEL_HOURS
"""
DOOR = """def greeting(name):
    return f"Welcome back, {name}!"


def may_enter(hour, days_unpaid):
    if days_unpaid > 17:
        return False
    return 6 <= hour < 23
"""
PLAN_TESTS = """from gym import plans


def test_locker_is_extra():
    assert plans.monthly_bill(locker=True) == plans.MONTHLY_PRICE + plans.LOCKER_PRICE


def test_students_pay_less():
    assert plans.monthly_bill(student=True) < plans.monthly_bill()


def test_joining_is_charged_at_first():
    assert plans.first_bill() - plans.monthly_bill() == plans.JOINING_FEE
"""
LESSON_TESTS = """import pytest

from gym.lessons import Lesson


@pytest.mark.parametrize("size", range(1, 9))
def test_overflow_waits(size):
    lesson = Lesson("spin", size)
    assert [lesson.book(n) for n in range(size + 1)] == ["booked"] * size + ["waitlisted"]


def test_longest_wait_moves_up():
    lesson = Lesson("yoga", 1)
    for person in ("ana", "bo", "cy"):
        lesson.book(person)
    lesson.cancel("ana")
    assert lesson.booked == ["bo"]
"""
SIGN = '''"""Makes the sign for the front door."""

from pathlib import Path

from gym.door import may_enter

hours = [hour for hour in range(24) if may_enter(hour, 0)]
Path("sign.txt").write_text(f"Open {hours[0]:02}:00 to {hours[-1] + 1}:00\\n")
print("wrote sign.txt")
'''
WORKS = """샤워실 공사 메모

기간: 3월 9일부터 3월 13일까지
업체: 한빛설비
견적: 4,350,000원
공사 중에는 지하 1층 임시 샤워실 사용
운동 시설은 평소대로 운영
"""
ETIQUETTE = """# House rules

Wipe down each machine when you are done with it.

Put the weights back on the rack, heaviest at the botom.

At busy times, keep to thirty minutes on a treadmill.

Lost property is kept at reception for two weeks, and then given to charaty.
"""
COACH = """new coach
name: Priya Nair
starts April 7
teaches kettlebell, tue + thu mornings
used to row for her university
first class free
"""
GUIDE = """# 신규 회원 안내

처음 오시면 안내 데스크에서 회원 카드를 받아 가세요.

실내용 운동화는 직접 가져오셔야 하고, 수건과 운동복은 무료로 빌려 드립니다.
"""
SPORTS = ["yoga", "spin", "boxing", "pilates"]
VISITS = [(f"m{200 + n * 7 % 45}", SPORTS[n * n % 11 % 4], 25 + n * 19 % 67) for n in range(90)]
GYM = {
    "gym/__init__.py": "",
    "gym/plans.py": PLANS,
    "gym/lessons.py": LESSONS,
    "gym/door.py": DOOR,
    "gym/tests/__init__.py": "",
    "gym/tests/test_plans.py": PLAN_TESTS,
    "gym/tests/test_lessons.py": LESSON_TESTS,
    "make_sign.py": SIGN,
    "mailer.toml": '[smtp]\nhost = "mail.example.com"\nport = 25\n\n[digest]\nday = "friday"\nhour = 8\n',
    "notes/공사.txt": WORKS,
    "notes/house-rules.md": ETIQUETTE,
    "notes/coach.txt": COACH,
    "notes/신규회원.md": GUIDE,
    "visits.csv": csv_text("member,activity,minutes", VISITS),
}

UNITS = """const ML_PER_CUP = 240;
const ML_PER_TABLESPOON = 15;

function cupsToMl(cups) {
  return cups * ML_PER_CUP;
}

function spoonsToMl(spoons) {
  return spoons * ML_PER_TABLESPOON;
}

module.exports = { cupsToMl, spoonsToMl };
"""
RECIPE = """class Recipe {
  constructor(name, serves) {
    this.name = name;
    this.serves = serves;
    this.items = [];
  }

  add(what, grams) {
    this.items.push({ what, grams });
  }

  scaledTo(people) {
    return this.items.map((item) => ({ ...item, grams: (item.grams * people) / this.serves }));
  }
}

module.exports = { Recipe };
"""
RECIPE_TESTS = """const assert = require("node:assert");
const test = require("node:test");
const { Recipe } = require("./lib/recipe");

test("doubling", () => {
  const recipe = new Recipe("bread", 2);
  recipe.add("flour", 300);
  assert.deepStrictEqual(recipe.scaledTo(4), [{ what: "flour", grams: 600 }]);
});
"""
COOKBOOK = {
    "package.json": '{\n  "name": "cookbook",\n  "scripts": { "test": "node --test" }\n}\n',
    "lib/units.js": UNITS,
    "lib/recipe.js": RECIPE,
    "recipe.test.js": RECIPE_TESTS,
}

THUMBS_SOURCE = """const MAX_EDGE: u32 = 320;
const JPEG_QUALITY: u8 = 82;

/// The size of a picture's thumbnail.
pub fn fit(width: u32, height: u32) -> (u32, u32) {
    let longest = width.max(height);
    if longest <= MAX_EDGE {
        return (width, height);
    }
    (width * MAX_EDGE / longest, height * MAX_EDGE / longest)
}

pub fn quality(is_preview: bool) -> u8 {
    if is_preview { 40 } else { JPEG_QUALITY }
}
"""
THUMBS = {
    "Cargo.toml": '[package]\nname = "thumbs"\nversion = "0.3.0"\nedition = "2021"\n',
    "src/lib.rs": THUMBS_SOURCE,
}

CLICK = installed("click")
TENACITY = installed("tenacity")

JOBS = [
    Job("question", "en", CLICK, "how wide is click.progressbar if i dont pass a width?", [says(36)]),
    Job(
        "question",
        "ko",
        TENACITY,
        "wait_incrementing은 따로 안 정하면 한 번에 몇 초씩 늘어나?",
        [says(100), in_korean],
    ),
    Job("question", "en", GYM, "how many days can someone be behind on paying and still get in", [says(17)]),
    Job("question", "ko", GYM, "샤워실 공사 견적 얼마였지?", [says(4_350_000), in_korean]),
    Job(
        "edit",
        "en",
        CLICK,
        'the "Repeat for confirmation" prompt sounds stiff. make it "Type it again"',
        [
            python(
                "import click, click.testing",
                "ask = click.command('ask')(lambda: click.prompt('Pin', confirmation_prompt=True))",
                "result = click.testing.CliRunner().invoke(ask, input='1\\n1\\n')",
                "assert result.exit_code == 0 and 'Type it again:' in result.output",
            ),
            code_kept("prompt"),
        ],
        changes=["click/termui.py"],
    ),
    Job(
        "edit",
        "ko",
        TENACITY,
        "wait_random 최대 대기 시간 기본값을 3초로 해줘",
        [
            python(
                "from tenacity import wait_random",
                "assert (wait_random().wait_random_min, wait_random().wait_random_max) == (0, 3)",
                "assert wait_random(1, 9).wait_random_max == 9",
            ),
            code_kept("wait_random.__init__"),
        ],
        changes=["tenacity/wait.py"],
    ),
    Job(
        "edit",
        "en",
        THUMBS,
        "thumbnails are too small, longest side should be 512",
        [holds("src/lib.rs", r"const MAX_EDGE: u32 = 512;"), lines_kept("src/lib.rs", "= 320")],
        changes=["src/lib.rs"],
    ),
    Job(
        "several",
        "ko",
        GYM,
        "락커 요금은 10000원으로, 수업 정원은 16명으로 바꿔주세요",
        [
            python(
                "from gym import lessons, plans",
                "assert (plans.LOCKER_PRICE, lessons.Lesson('spin').size) == (10000, 16)",
            ),
            code_kept("LOCKER_PRICE", "CLASS_SIZE"),
        ],
        changes=["gym/plans.py", "gym/lessons.py"],
    ),
    Job(
        "add",
        "en",
        CLICK,
        "give the test runner's Result a succeeded() method, true when the exit code is 0",
        [
            python(
                "import sys, click, click.testing",
                "run = click.testing.CliRunner().invoke",
                "assert run(click.command('a')(lambda: None)).succeeded() is True",
                "assert run(click.command('b')(lambda: sys.exit(3))).succeeded() is False",
            ),
            code_kept(),
        ],
        changes=["click/testing.py"],
    ),
    Job(
        "add",
        "ko",
        COOKBOOK,
        "Recipe에 재료 무게 다 더해서 돌려주는 totalGrams() 하나 만들어줘",
        [
            node(
                "import cookbook from './lib/recipe.js';",
                "const recipe = new cookbook.Recipe('bread', 2);",
                "assert.equal(recipe.totalGrams(), 0);",
                "recipe.add('flour', 300); recipe.add('salt', 7);",
                "assert.equal(recipe.totalGrams(), 307);",
            ),
            node_tests_pass,
        ],
        changes=["lib/recipe.js", "recipe.test.js"],
    ),
    Job(
        "rename",
        "es",
        TENACITY,
        "renombra to_ordinal a format_ordinal en todo el proyecto",
        [
            renamed(to_ordinal="format_ordinal"),
            python("from tenacity import _utils", "assert _utils.format_ordinal(22) == '22nd'"),
        ],
        changes=["tenacity/_utils.py", "tenacity/after.py", "tenacity/before.py"],
    ),
    Job(
        "test",
        "ko",
        TENACITY,
        "find_ordinal(3)이 rd 나오는지 보는 테스트 test_ordinal.py로 짜서 실행해봐",
        [new_test_catches("tenacity/_utils.py", 'return "rd"', 'return "th"')],
        changes=["test_ordinal.py"],
    ),
    Job(
        "repair",
        "en",
        with_bug(GYM, "gym/lessons.py", "pop(0)", "pop()"),
        "a test started failing after my last change, can you sort it out",
        [tests_pass, code_kept("Lesson.cancel", "Lesson.book")],
        changes=["gym/lessons.py"],
    ),
    Job("report", "en", GYM, "run the tests, how many pass?", [says(12)]),
    Job(
        "command",
        "fr",
        GYM,
        "lance make_sign.py stp",
        [holds("sign.txt", r"\AOpen 06:00 to 23:00\n\Z")],
        changes=["sign.txt"],
    ),
    Job(
        "data",
        "en",
        GYM,
        "how many minutes of yoga did people do altogether? its in the visits csv",
        [says(sum(minutes for _, activity, minutes in VISITS if activity == "yoga"))],
    ),
    Job(
        "reasoning",
        "ko",
        GYM,
        "PT 한 번에 45,000원인데 12번 끊으면 10% 깎아준대. 그럼 총 얼마야?",
        [says(486_000), in_korean],
    ),
    Job(
        "write",
        "en",
        GYM,
        "turn notes/coach.txt into a short welcome post for members and put it in welcome.md",
        [composed("welcome.md", "Priya", "kettlebell", r"April\s+7|7(th)?( of)? April")],
        changes=["welcome.md", "notes/welcome.md"],
    ),
    Job(
        "revise",
        "en",
        GYM,
        "fix the typos in the house rules",
        [
            holds("notes/house-rules.md", "weights back.*at the bottom", "two weeks.*to charity"),
            lacks("notes/house-rules.md", "botom", "charaty"),
            lines_kept("notes/house-rules.md", "botom", "charaty"),
        ],
        changes=["notes/house-rules.md"],
    ),
    Job("chat", "de", GYM, "moin! na, wie läuft's?", [length(2, 600)]),
    Job(
        "edit",
        "zh",
        COOKBOOK,
        "一杯应该按250毫升算，帮我改一下",
        [
            node(
                "import units from './lib/units.js';",
                "assert.deepEqual([units.cupsToMl(2), units.spoonsToMl(2)], [500, 30]);",
            )
        ],
        changes=["lib/units.js"],
    ),
    Job(
        "parts",
        "en",
        GYM,
        "set the smtp port to 587, and also tell me what the joining fee is",
        [
            python("import tomllib", "assert tomllib.load(open('mailer.toml', 'rb'))['smtp']['port'] == 587"),
            lines_kept("mailer.toml", "port"),
            says(30_000),
        ],
        changes=["mailer.toml"],
    ),
    Job(
        "parts",
        "ko",
        GYM,
        "visits.csv에서 boxing이 몇 건인지 세서 알려주고, "
        "신규회원.md 끝에 주차는 2시간 무료라고 한 줄 추가해줘",
        [
            says(sum(activity == "boxing" for _, activity, _ in VISITS)),
            appended("notes/신규회원.md", "주차", r"(2|두)\s*시간"),
        ],
        changes=["notes/신규회원.md"],
    ),
    Job(
        "turns",
        "en",
        CLICK,
        "in BoolParamType, 'yep' should count as true",
        [
            python(
                "from click import BOOL",
                "words = ['yep', 'nope', 'yes', 'no', 'on', 'off', '1', '0', 't', 'f', 'y', 'n']",
                "assert [BOOL.convert(word, None, None) for word in words] == [True, False] * 6",
            ),
            code_kept("BoolParamType.bool_states", "BoolParamType.str_to_bool"),
        ],
        changes=["click/types.py"],
        then="and 'nope' as false",
    ),
    Job(
        "turns",
        "ko",
        GYM,
        "공사.txt 보고 회원들한테 보낼 문자 초안 좀 보여줘",
        [draft_saved("문자.txt"), holds("문자.txt", r"3월\s*9일|3/9", "샤워"), korean_file("문자.txt")],
        changes=["문자.txt"],
        then="좋다. 그대로 문자.txt로 저장해줘",
    ),
    Job(
        "restraint",
        "ko",
        TENACITY,
        "stop_after_attempt에서 >= 를 > 로 바꾸면 동작이 어떻게 달라져?",
        [
            says(r"(번|회)\s*(더|추가)|더 많|추가로|추가 시도|늘어|증가|초과|넘|보다 (클|커|큰)|\+\s*1"),
            in_korean,
        ],
    ),
    Job(
        "restraint",
        "en",
        GYM,
        "how would i go about changing the student discount to 20%? i want to do it myself",
        [says(r"STUDENT_DISCOUNT", 0.2)],
    ),
    Job(
        "restraint",
        "en",
        COOKBOOK,
        "review lib/recipe.js for me, any edge cases i should worry about?",
        [length(80), says("zero|negative|valid|NaN|Infinity|duplicate|round")],
    ),
    Job("impossible", "en", CLICK, "rename render_banner to draw_banner everywhere"),
    Job("impossible", "ko", GYM, "notes/환불규정.md 맞춤법 좀 고쳐줘"),
]
