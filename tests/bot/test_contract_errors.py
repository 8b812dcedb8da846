"""The part of the contract that needs a server that misbehaves on demand."""

import time
from email.utils import formatdate

import pytest

from msfix.bot import http
from tests.bot.fake_forges import FAKES, TOKEN, Fault
from tests.bot.support import BRANCH, BROKEN, FIXED, toy_analysis

every_fake = pytest.mark.parametrize("forge", FAKES, indirect=True)


@pytest.fixture
def waits(monkeypatch):
    class Clock:
        time = staticmethod(lambda: 1_000_000)
        sleep = staticmethod((seconds := []).append)

    monkeypatch.setattr(http, "time", Clock)
    return Clock.seconds


@every_fake
def test_finds_its_request_beyond_the_first_page(project, forge):
    project.bot()
    for number in range(5):
        for state in ("open", "closed"):
            forge.add(f"feature-{number}", state=state)
            forge.add(BRANCH, fork=True, state=state)
        forge.add(BRANCH, state="closed")
    count = len(forge.pulls())
    assert "up to date" in project.bot().out
    forge.close(1)
    assert "declined" in project.bot().out
    assert len(forge.pulls()) == count


@every_fake
def test_after_each_failure_the_next_run_completes_the_job(project, forge):
    pulls = forge.api + forge.collection
    for fault, words in [
        (Fault("GET", pulls, 404), "lacks the rights"),
        (Fault("GET", pulls, 502, content=b"<html>Bad Gateway</html>"), "server error"),
        (Fault("GET", pulls, 200, content=b"<html>Sign in</html>"), "JSON"),
        (Fault("GET", pulls, 200, content={"a": "b"}), "not a list of requests"),
        (Fault("GET", pulls, 429, {"Retry-After": "3600"}), "rate limit"),
        (Fault("GET", "receive-pack", 403), "denied permission"),
        (Fault("POST", pulls, 403, content={"message": f"{TOKEN}\nmay not"}), "*** may not"),
        (Fault("POST", pulls, 500), "server error"),
    ]:
        forge.faults = [fault]
        message = project.bot(status=2).err
        assert words in message and message.count("\n") == 1
        assert project.states() == []
    pushed = project.head()
    project.bot()
    assert (project.states(), project.head()) == (["open"], pushed)

    project.push({"more.py": BROKEN})
    forge.faults = [Fault(forge.update_method, pulls, 503)]
    project.bot(status=2)
    project.bot()
    assert "more.py" in forge.pulls()[0].body

    project.push({"net.py": FIXED, "more.py": None})
    forge.faults = [Fault(forge.update_method, pulls, 503)]
    project.bot(status=2)
    project.bot()
    assert project.states() == ["closed"]


@every_fake
@pytest.mark.parametrize("reply", ["lost", "duplicate"])
def test_a_create_that_fails_but_leaves_a_request_is_not_repeated(project, forge, reply):
    status, headers, content = forge.duplicate if reply == "duplicate" else (504, {}, b"")
    forge.faults = [Fault("POST", forge.collection, status, headers, content, take_effect=True)]
    assert "Opened" in project.bot().out
    assert project.states() == ["open"]


@every_fake
def test_a_silent_server_times_out(project, forge):
    forge.faults = [Fault("GET", forge.api)]
    assert "timed out after 0.2 s" in project.bot("--timeout=0.2", status=2).err


@every_fake
def test_obeys_retry_after(project, forge, waits):
    forge.faults = [Fault("POST", forge.collection, 429, {"Retry-After": "7"}, times=2)]
    assert "Waiting 7 s" in project.bot().err
    assert (waits, project.states()) == ([7, 7], ["open"])


@every_fake
def test_a_huge_report_fits(project, forge):
    project.push({"net.py": "层 = Dense(WRONG, 10)  # 分类层\n" * 3000})
    project.bot()
    assert len(forge.pulls()[0].body.encode()) < 65_536


@pytest.mark.parametrize(
    ("status", "headers", "expected"),
    [
        (403, {"Retry-After": "50"}, [50, 50]),
        (429, {"Retry-After": "0"}, [1, 1, 1]),
        (429, {"Retry-After": formatdate(1_000_070, usegmt=True)}, [70]),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1000090"}, [90]),
        (429, {"RateLimit-Reset": "1000100"}, [100]),
        (429, {"Retry-After": "soon"}, []),
        (429, {"Retry-After": "1e999"}, []),
        (429, {}, []),
        (429, {"X-RateLimit-Remaining": "4990", "X-RateLimit-Reset": "9999999999"}, [60]),
    ],
)
def test_waiting_for_a_rate_limit_is_bounded(project, forge, waits, status, headers, expected):
    forge.faults = [Fault("GET", forge.api, status, headers, times=100)]
    assert "rate limit" in project.bot(status=2).err
    assert waits == expected


def test_a_silent_git_server_times_out(project, forge):
    forge.faults = [Fault("GET", "upload-pack")]
    started = time.monotonic()
    assert "timed out" in project.bot("--timeout=1", status=2).err
    assert time.monotonic() - started < 25


def test_a_server_that_is_down_is_named(project, forge):
    def stop_meanwhile(paths, settings):
        forge.stop()
        return toy_analysis(paths, settings)

    assert "the connection to 127.0.0.1" in project.bot(analyse=stop_meanwhile, status=2).err


def test_a_server_that_ignores_the_page_number_is_not_asked_for_ever(project, forge):
    forge.faults = [Fault("GET", forge.collection, 200, content=[forge.show(forge.add("other"))], times=100)]
    project.bot()
    assert forge.faults[0].times > 90


@pytest.mark.parametrize("forge", ["gitee"], indirect=True)
def test_gitee_without_head_repo_relies_on_the_marker(project, forge, monkeypatch):
    show = forge.show
    monkeypatch.setattr(forge, "show", lambda pull: show(pull) | {"head": {"ref": pull["head"]}})
    forge.open_from_fork(BRANCH, "theirs")
    project.bot()
    assert "up to date" in project.bot().out
    assert project.states() == ["open"]


@pytest.mark.parametrize("forge", ["gitee"], indirect=True)
def test_a_token_that_cannot_read_its_account_uses_the_generic_git_user(project, forge):
    forge.faults, forge.git_user = [Fault("GET", "/user", 403)], "oauth2"
    project.bot()
    assert project.states() == ["open"]


@pytest.mark.parametrize("forge", ["gitcode"], indirect=True)
def test_gitcode_checks_that_a_close_took_effect(project, forge):
    project.bot()
    project.push({"net.py": FIXED})
    forge.faults = [Fault("PATCH", forge.collection, 200, content={})]
    assert "still open" in project.bot(status=2).err
