"""Decisions that are the same on every forge."""

from types import SimpleNamespace

import pytest

from msfix.bot.forges.gitcode import GitCode
from tests.bot.support import BRANCH, BROKEN, FIXED, UNPARSABLE, git, toy_analysis
from tests.cli.programs import BROKEN as REAL_FAULT

on_gitea_too = pytest.mark.parametrize("forge", ["github", "gitea"], indirect=True)


def test_a_run_with_nothing_new_writes_nothing_and_skips_verify(project, forge, tmp_path):
    verify = f"--verify=echo ran >> {tmp_path}/log"
    project.bot(verify)
    forge.edit(1, title="A better title", body=forge.pulls()[0].body.replace("\n", "\r\n"))
    forge.calls.clear()
    project.bot(verify)
    assert forge.writes() == []
    assert (tmp_path / "log").read_text() == "ran\n"


def test_a_moved_base_is_followed_without_touching_the_text(project, forge):
    project.bot()
    project.push({"README": "hello"})
    forge.calls.clear()
    project.bot()
    assert project.edited() == ["net.py"]
    assert [call.path.split("/")[-1] for call in forge.writes()] == ["git-receive-pack"]


@pytest.mark.parametrize("author", ["Maintainer", "msfix-bot"])
def test_an_amended_commit_is_a_persons(project, author):
    project.bot()
    git(project.work, "checkout", "--detach", project.head())
    (project.work / "net.py").write_text("better")
    identity = ["-c", "user.email=msfix-bot@msfix.invalid"] if author == "msfix-bot" else []
    git(project.work, *identity, "commit", "--all", "--amend", "--no-edit")
    git(project.work, "push", "--force", "origin", f"HEAD:{BRANCH}")
    project.push({"README": "the base moves"})
    assert "did not make" in project.bot().out
    assert project.read("net.py") == "better"


def test_a_request_with_a_persons_commit_is_not_closed(project):
    project.bot()
    project.push({"notes.txt": "mine"}, BRANCH)
    project.push({"net.py": FIXED})
    project.bot()
    assert project.states() == ["open"]


def test_a_persons_branch_of_the_same_name_is_left_alone(project):
    git(project.work, "commit", "--allow-empty", "--message=Mine")
    git(project.work, "push", "origin", f"HEAD:refs/heads/{BRANCH}")
    theirs = project.head()
    for _ in range(3):
        project.push({})
    assert "did not make" in project.bot().out
    assert (project.head(), project.states()) == (theirs, [])


@on_gitea_too
@pytest.mark.parametrize("branch_exists", [True, False])
def test_the_lease_protects_a_push_made_during_the_run(project, branch_exists):
    if branch_exists:
        project.bot()
        project.push({"README": "the base moves"})

    def push_meanwhile(paths, settings):
        if not branch_exists:
            git(project.work, "push", "origin", f"HEAD:refs/heads/{BRANCH}")
        project.push({"notes.txt": "mine"}, BRANCH)
        return toy_analysis(paths, settings)

    assert "during this run" in project.bot(analyse=push_meanwhile).out
    assert project.read("notes.txt") == "mine"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"net.py": "CRASH"}, "net.py: out of cheese"),
        ({"other.py": "CRASH"}, "other.py: out of cheese"),
        ({"net.py": UNPARSABLE}, "net.py cannot be parsed"),
        ({"net.py": FIXED, "new.py": UNPARSABLE}, "new.py cannot be parsed"),
        ({"net.py": FIXED, "config.yaml": "size: [1"}, "config.yaml cannot be parsed"),
        ({"net.py": FIXED, "config.json": "{"}, "config.json cannot be parsed"),
        ({"msfix.toml": "selec = []"}, "error: msfix.toml: unknown key"),
    ],
)
def test_a_failed_analysis_changes_nothing(project, forge, files, words):
    project.push({"config.yaml": "# 尺寸\nsize: 1".encode("gbk"), "config.json": "{}"})
    project.bot()
    before = project.head(), forge.pulls()
    project.push(files)
    assert words in project.bot(status=2).err
    assert (project.head(), forge.pulls()) == before


def test_an_unrelated_invalid_file_is_no_failure(project, forge):
    project.push({"old.py": UNPARSABLE})
    project.bot()
    assert "old.py" in forge.pulls()[0].body.split("## Needs a person")[1]
    project.push({"net.py": FIXED, "old.py": UNPARSABLE * 2, "chart.yaml": "{{ template", "notes.txt": UNPARSABLE})
    assert "need a person: 1" in project.bot().out
    assert project.states() == ["closed"]


def test_a_file_that_breaks_without_changing_the_fixes_is_no_failure(project):
    project.bot()
    project.push({"other.py": UNPARSABLE})
    assert "Updated" in project.bot().out


def test_a_request_is_not_closed_under_a_push_made_during_the_run(project):
    project.bot()
    project.push({"net.py": FIXED})

    def push_meanwhile(paths, settings):
        project.push({"notes.txt": "mine"}, BRANCH)
        return toy_analysis(paths, settings)

    assert "during this run" in project.bot(analyse=push_meanwhile).out
    assert project.states() == ["open"]


def test_a_request_whose_body_was_rewritten_is_still_recognised(project, forge):
    project.bot()
    forge.edit(1, body="")
    project.bot()
    assert "net.py" in forge.pulls()[0].body
    forge.edit(1, body="No, thanks.", state="closed")
    assert "declined" in project.bot().out


def test_other_base_and_branch(project, forge):
    project.bot()
    git(project.work, "push", "origin", "HEAD:refs/heads/release")
    project.push({"old.py": BROKEN}, "release")
    assert "pass another --branch" in project.bot("--base=release", status=2).err
    project.bot("--base=release", "--branch=msfix/release")
    assert project.read("old.py", "msfix/release") == FIXED
    assert project.states() == ["open", "open"]


def test_the_base_is_the_remotes_default_branch(project, forge):
    git(forge.bare, "branch", "--move", "main", "trunk")
    project.bot()
    assert project.read("net.py") == FIXED


def test_dry_run_prints_the_request_and_needs_no_token_or_api(project, forge):
    forge.options = []
    output = project.bot("--dry-run", token="").out
    assert output.startswith("Fix 1 MindSpore problem found by msfix\n\n") and "(2, 3)" in output
    (project.work / "fixes.patch").write_text(output)
    git(project.work, "apply", "fixes.patch")
    assert (project.work / "net.py").read_text() == FIXED
    assert all("upload-pack" in call.path for call in forge.calls)


def test_verify_sees_the_fixes_and_its_files_are_not_committed(project, forge):
    project.push({"data.txt": "kept"})
    project.bot("--verify=grep -q RIGHT net.py && echo x | tee -a net.py data.txt model.ckpt && git add --all")
    assert (project.edited(), project.read("net.py")) == (["net.py"], FIXED)
    assert "**Verified:**" in forge.pulls()[0].body


def test_a_failed_verify_pushes_nothing(project):
    assert "nothing was pushed: the verify command failed" in project.bot("--verify=exit 3", status=2).err
    assert (project.head(), project.states()) == ("", [])


def test_adding_verify_to_an_open_request_runs_it(project, forge):
    project.bot()
    assert "**Not verified:**" in forge.pulls()[0].body
    project.bot("--verify=false", status=2)
    project.bot("--verify=true")
    assert "**Verified:**" in forge.pulls()[0].body


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--branch=main"], "must differ from the base"),
        (["--branch=a..b"], "not a valid branch name"),
        (["--base=*"], "not a valid branch name"),
        (["--base=nope"], "no branch named nope"),
        (["--remote=nope"], "no remote named nope"),
        (["nope.py"], "nope.py does not exist on the remote's main"),
        ([".."], "outside the repository"),
        (["--forge=cvs"], "--forge"),
        (["--timeout=nan"], "seconds above 0"),
    ],
)
def test_bad_usage_gets_one_line(project, forge, arguments, words):
    message = project.bot(*arguments, status=2).err
    assert words in message and message.count("\n") == 1
    assert forge.writes() == []


def test_needs_a_token_and_a_clone(project, monkeypatch, tmp_path):
    assert "MSFIX_TOKEN is not set" in project.bot(token="", status=2).err
    monkeypatch.chdir(tmp_path / "HOME")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    assert "inside a git clone" in project.bot(status=2).err


def test_a_cancelled_job_pushes_nothing_and_leaves_no_worktree(project):
    project.push({"net.py": REAL_FAULT})
    assert "interrupted" in project.installed_bot("--verify=kill -TERM $PPID; sleep 60", status=2).err
    assert (project.head(), project.states()) == ("", [])


@pytest.mark.parametrize(("forge", "prefix"), [("gitlab", "Draft:"), ("gitea", "[WIP]")], indirect=["forge"])
def test_an_update_keeps_a_request_in_draft(project, forge, prefix):
    project.bot()
    forge.edit(1, title=f"{prefix} {forge.pulls()[0].title}")
    project.push({"other.py": BROKEN})
    assert "Updated" in project.bot().out
    assert forge.pulls()[0].title.startswith(f"{prefix} Fix 2 ")


@pytest.mark.parametrize("forge", ["gitlab", "gitcode"], indirect=True)
def test_a_request_that_is_locked_for_a_merge_is_still_the_bots(project, forge):
    project.bot()
    forge.edit(1, state="locked")
    assert "up to date" in project.bot().out


def test_gitcode_is_asked_only_for_the_bots_own_closed_requests():
    asked = []

    def call(method, path, query=None):
        asked.append(query)
        return [] if query else {"login": "robot"}

    GitCode(SimpleNamespace(call=call), "team/net").find(BRANCH, "closed")
    assert [query["author"] for query in asked if query] == ["robot"]


def test_a_repository_is_known_by_its_id_under_another_name():
    def item(head_id):
        return {"head": {"ref": "b", "repo": {"id": head_id, "full_name": "team/new"}}, "base": {"repo": {"id": 7}}}

    assert [GitCode(None, "team/Old-Name")._is_from(item(number), "b") for number in (7, 8)] == [True, False]


def test_another_author_takes_over_the_branch_and_knows_its_own_commit(project, forge):
    author = "--author=Build Robot <robot@example.invalid>"
    project.bot()
    project.push({"README": "the base moves"})
    project.bot(author)
    assert git(project.work, "log", "-1", "--format=%an %ce", project.head()).split()[-2:] == [
        "Robot",
        "robot@example.invalid",
    ]
    assert "up to date" in project.bot(author).out
    assert "an address" in project.bot("--author=robot", status=2).err
