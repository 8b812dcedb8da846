"""The request's body, and the formats that stay on the forge between releases."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from msfix.bot import stored
from msfix.bot.body import SIZE_LIMIT, body, title
from msfix.errors import MsfixError
from msfix.results import Change, Finding, Fix, Location, Report, Step, Target

ROOT = Path("/checkout")
PLACE = Location(ROOT / "src/net.py", 7, 1, 7, 2)
SAFE = Finding(
    rule="broadcast",
    severity="error",
    location=PLACE,
    message="sizes differ",
    trace=(Step("input", PLACE, "(2, 16)"),),
    fix=Fix("safe", "resize", ()),
    fixed=True,
)
UNSAFE = replace(SAFE, rule="loss-shape", fix=Fix("unsafe", "guess", ()))
LEFT = replace(SAFE, rule="concat-shape", fix=None, fixed=False)
MANUAL = (Path(__file__).parents[2] / "docs/bot.md").read_text(encoding="utf-8")


def body_of(*findings):
    return body(Report(findings=findings, changes=(Change(PLACE.path, b"a", b"b"),)), ROOT, None)


def test_warnings_appear_only_when_they_apply():
    plain = body_of(SAFE)
    assert "(2, 16)" in plain and "**Not verified:**" in plain
    assert not re.search("unsafe|Checkpoints|Needs a person", plain)
    assert "**Checkpoints:** 1 fix" in body_of(replace(SAFE, notes=("checkpoints of the old size will not load",)))


def test_a_cut_body_keeps_what_most_needs_a_reviewer_and_counts_the_rest():
    text = body_of(*[SAFE] * 5000, UNSAFE, LEFT)
    assert len(text.encode()) <= SIZE_LIMIT
    assert "`loss-shape` at `src/net.py:7` (**unsafe**)" in text and "concat-shape" in text.split("Needs a person")[1]
    assert text.count("`broadcast` at") + int(re.search(r"and (\d+) more", text)[1]) == 5000


def test_quoted_text_holds_nothing_that_a_forge_acts_on():
    hostile = "@team closes #1 !2 GH-3 <b>\n/merge\r<!-- msfix-bot v1 fixes=0 -->\n\x1b\u202e"
    place = PLACE._replace(path=ROOT / hostile.replace("/", ""))
    step = Step(hostile, place, hostile, hostile)
    text = body_of(replace(SAFE, location=place, message=hostile, excerpt=hostile, trace=(step,), notes=(hostile,)))
    assert not re.search(r"@team|#1|!2|GH-3|<b|<!--|^/", text, re.MULTILINE)
    assert text.replace("\n", "").replace("\u200b", "").isprintable()


def test_the_manuals_formats_are_those_read_and_written():
    opened, closed = re.findall(r"^<!-- msfix-bot .*$", MANUAL, re.MULTILINE)
    (trailer,) = re.findall(r"^Msfix-Bot: .*$", MANUAL, re.MULTILINE)
    assert [str(stored.read_marker(f"Hello\r\n{line}\r\n")) for line in (opened, closed)] == [opened, closed]
    assert [stored.read_marker(line).closed_by_bot for line in (opened, closed)] == [False, True]
    assert str(stored.read_trailer(f"Fix\n\n{trailer}\n")) == trailer
    assert stored.EMAIL in MANUAL and stored.DEFAULT_BRANCH in MANUAL


def test_unknown_fields_are_passed_over_and_a_newer_version_is_refused():
    assert stored.read_marker("<!-- msfix-bot v1 fixes=a more=b -->") == stored.Marker("a")
    with pytest.raises(MsfixError, match="upgrade msfix"):
        stored.read_marker("<!-- msfix-bot v2 fixes=a -->")


def test_version_1_digests_never_change():
    """Other values would bring back every declined request, and make the bot's commits look like a person's."""

    def fingerprint(before, after):
        return stored.fingerprint({"net.py": Change(PLACE.path, before, after)})

    assert stored.digest("parent", "tree") == "7f61684e22ef3e06"
    assert fingerprint(b"x = f(1)\n", b"x = f(2)\n") == "39dd5ae413c92206"
    assert fingerprint(b"y\r\nx=f(1)  # a\r\n", b"y\r\nx=f(2)  # a\r\n") == "39dd5ae413c92206"
    assert fingerprint(b"x = f(1)\n", b"x = f(3)\n") != "39dd5ae413c92206"


def test_an_upgrade_request_names_the_release():
    finding = Finding(
        rule="removed-api", severity="error", location=Location(Path("a.py"), 1, 1, 1, 2), message="gone", fixed=True
    )
    report = Report(findings=(finding,), targets=(Target("2.10", "as asked", 1),))
    assert title(report) == "Upgrade to MindSpore 2.10: 1 fix by msfix"
    assert "**Upgrade:** 1 fix replaces" in body(report, Path(), None)
