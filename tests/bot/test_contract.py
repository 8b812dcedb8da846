"""The life cycle that every forge must support: a real Gitea, and stand-ins for the other four."""

import pytest

from tests.bot.fake_forges import FAKES
from tests.bot.support import BRANCH, BROKEN, FIXED, git

pytestmark = pytest.mark.parametrize("forge", [*FAKES, "gitea"], indirect=True)


def test_opens_updates_and_closes_one_request(project, forge):
    assert project.bot().out.startswith("Opened http://127.0.0.1")
    assert project.read("net.py") == FIXED
    first, (pull,) = project.head(), forge.pulls()
    assert "`net.py:3`" in pull.body

    assert "up to date" in project.bot().out
    assert (project.head(), forge.pulls()) == (first, [pull])

    project.push({"net.py": "\n" + BROKEN, "more.py": BROKEN})
    assert "Updated" in project.bot().out
    assert project.edited() == ["more.py", "net.py"]
    (pull,) = forge.pulls()
    assert "`net.py:4`" in pull.body and "2 MindSpore problems" in pull.title

    project.push({"net.py": FIXED, "more.py": None})
    assert "Closed" in project.bot().out
    assert project.states() == ["closed"]

    # The bot's own close declines nothing.
    project.push({"net.py": BROKEN, "more.py": BROKEN})
    project.bot()
    assert project.states() == ["closed", "open"]


def test_a_declined_request_stays_closed_until_the_fixes_differ(project, forge):
    project.bot()
    forge.close(1)
    git(project.work, "push", "origin", f":{BRANCH}")
    project.push({"net.py": "import more\n" + BROKEN.replace("10)", "10)  # meant so")})
    assert "declined" in project.bot().out
    assert (project.states(), project.head()) == (["closed"], "")

    project.push({"more.py": BROKEN})
    project.bot()
    assert project.states() == ["closed", "open"]

    forge.close(2)
    project.push({"more.py": None})
    assert "declined" in project.bot().out
    assert project.states() == ["closed", "closed"]


def test_a_persons_commit_is_kept_and_a_merge_frees_the_branch(project, forge):
    project.bot()
    project.push({"notes.txt": "by a person"}, BRANCH)
    theirs = project.head()
    assert "did not make" in project.bot().out
    assert project.head() == theirs

    forge.merge(1)
    assert project.bot().out == "Nothing to fix.\n"

    # The very same fixes: a merged request is not a declined one.
    project.push({"net.py": BROKEN})
    project.bot()
    assert project.states() == ["merged", "open"]
    assert project.edited() == ["net.py"]


def test_requests_from_a_fork_with_the_same_branch_name_are_not_ours(project, forge):
    copied_body = project.bot("--dry-run").out
    forge.close(forge.open_from_fork(BRANCH, copied_body))
    theirs = forge.open_from_fork(BRANCH, copied_body)
    project.bot()
    assert project.states() == ["open"]

    project.push({"net.py": FIXED})
    project.bot()
    assert (project.states(), forge.state(theirs)) == (["closed"], "open")


def test_a_bad_token_changes_nothing(project):
    assert "rejected the token" in project.bot(token="expired-0123456789", status=2).err
    assert (project.states(), project.head()) == ([], "")
