"""The user's clone stays as it is, its settings do not reach the commit, and the token goes nowhere else."""

import base64
import os
import shutil

import pytest

from tests.bot.fake_forges import TOKEN, Fault
from tests.bot.support import BROKEN, FIXED, git, toy_analysis


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_the_clone_is_not_touched_and_its_work_is_not_proposed(project, monkeypatch):
    git(project.clone, "checkout", "-b", "feature")
    (project.clone / "staged.py").write_text(BROKEN)
    git(project.clone, "add", "staged.py")
    (project.clone / "net.py").write_text("half an edit")
    (project.clone / "msfix.toml").write_text('ignore = ["toy"]')
    # As inside a git hook.
    monkeypatch.setenv("GIT_DIR", str(project.clone / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.clone / ".git/index"))
    before = snapshot(project.clone)
    project.bot("--verify=git add --all")
    assert snapshot(project.clone) == before
    assert project.edited() == ["net.py"]


def test_settings_come_from_the_base_and_from_nowhere_above_it(project, tmp_path):
    (tmp_path / "TMPDIR/msfix.toml").write_text('ignore = ["toy"]')
    assert project.bot("--dry-run").out
    project.push({"msfix.toml": 'ignore = ["toy"]'})
    assert project.bot("--dry-run") == (0, "", "Nothing to fix.\n")


def test_paths_and_verify_start_from_the_current_folder(project, monkeypatch):
    project.push({"src/a/net.py": BROKEN, "src/b/网 络.py": BROKEN, "src/c/net.py": BROKEN})
    (project.clone / "src").mkdir()
    monkeypatch.chdir(project.clone / "src")
    project.bot("a", str(project.clone / "src/b"), "--verify=grep -q RIGHT a/net.py")
    assert project.edited() == ["src/a/net.py", "src/b/网 络.py"]


def test_no_hook_or_filter_runs(project, tmp_path):
    trap = script(tmp_path / "trap", f"touch {tmp_path}/sprung; cat")
    for hooks in (project.clone / ".git/hooks", tmp_path / "hooks"):
        for name in ("pre-push", "post-checkout", "pre-commit", "reference-transaction"):
            script(hooks / name, f"touch {tmp_path}/sprung")
    (tmp_path / "HOME/.gitconfig").write_text(
        f"[core]\nhooksPath = {tmp_path}/hooks\nfsmonitor = {trap}\n[filter 'x']\nsmudge = {trap}\nclean = {trap}\n"
        f"[credential]\nhelper = {trap}\n[commit]\ngpgSign = true\n[gpg]\nprogram = {trap}\n".replace("'", '"')
    )
    project.push({".gitattributes": "* filter=x"})
    project.bot(f"--verify=mkdir .git/hooks && cp {trap} .git/hooks/pre-push")
    assert project.read("net.py") == FIXED
    assert not (tmp_path / "sprung").exists()


def test_line_ends_and_modes_are_kept(project, tmp_path):
    (project.work / "net.py").chmod(0o755)
    project.push({"crlf.py": BROKEN.replace("\n", "\r\n"), "id.py": "# $Id$\n" + BROKEN})
    project.push({".gitattributes": "net.py text eol=crlf\nid.py ident"})
    (tmp_path / "HOME/.gitconfig").write_text("[core]\nautocrlf = true\n")
    project.bot()
    assert project.read("net.py") == FIXED
    assert project.read("crlf.py") == FIXED.replace("\n", "\r\n")
    assert project.read("id.py") == "# $Id$\n" + FIXED
    assert git(project.work, "ls-tree", project.head(), "net.py").startswith("100755")


def test_a_link_out_of_the_repository_is_not_read(project, forge, tmp_path):
    (tmp_path / "private.py").write_text("password = WRONG")
    (project.work / "link.py").symlink_to(tmp_path / "private.py")
    project.push({})
    project.bot()
    assert "password" not in forge.pulls()[0].body
    assert project.edited() == ["net.py"]


def test_an_ssh_remote_uses_the_clones_ssh_command_without_the_token(project, forge, tmp_path):
    ssh = script(tmp_path / "ssh", f'env >> {tmp_path}/seen; for last; do :; done; cd {forge.folder}; sh -c "$last"')
    git(project.clone, "config", "core.sshCommand", str(ssh))
    git(project.clone, "remote", "set-url", "origin", "git@127.0.0.1:team/net.git")
    project.bot(f"--api-url={forge.origin}{forge.api}")
    assert (project.states(), project.read("net.py")) == (["open"], FIXED)
    seen = (tmp_path / "seen").read_text()
    assert TOKEN not in seen and "Authorization" not in seen


def test_a_remote_rewritten_to_a_folder_still_names_its_forge(project, forge):
    git(project.clone, "config", f"url.{forge.bare}.insteadOf", forge.clone_url)
    project.bot()
    assert project.states() == ["open"]
    assert all(call.path.startswith(forge.api) for call in forge.calls)


@pytest.mark.parametrize("forge", ["gitlab"], indirect=True)
def test_credentials_left_by_a_ci_checkout_give_way_to_the_token(project, forge):
    url = forge.clone_url.replace("://", "://ci:read-only@").removesuffix(".git")
    git(project.clone, "remote", "set-url", "origin", url)
    git(project.clone, "config", f"http.{forge.origin}/.extraheader", "AUTHORIZATION: basic b2xk")
    project.bot()
    assert project.states() == ["open"]


def test_the_token_is_in_no_argument_file_url_or_child_environment(project, forge, tmp_path, monkeypatch):
    log = tmp_path / "log"
    script(tmp_path / "bin/git", f'echo "$@" >> {log}; exec {shutil.which("git")} "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("CI_REPOSITORY_URL", f"https://ci:{TOKEN}@forge.invalid/team/net")
    monkeypatch.setenv("GIT_TRACE_CURL", str(log))
    monkeypatch.setenv("GIT_TRACE_REDACT", "0")
    project.push({"net.py": BROKEN.replace("10", repr(TOKEN))})

    def analyse(paths, settings):
        assert TOKEN not in str(os.environ)
        return toy_analysis(paths, settings)

    project.bot(f"--verify=(env; git config --list; cat ../store/config ../store/FETCH_HEAD) >> {log}", analyse=analyse)
    seen = log.read_text() + forge.pulls()[0].body + "".join(call.path for call in forge.calls)
    assert "--force-with-lease" in seen and "HOME=" in seen
    assert TOKEN not in seen
    assert base64.b64encode(f"{forge.git_user}:{TOKEN}".encode()).decode() not in seen


@pytest.mark.parametrize("path", ["/pulls", "upload-pack", "receive-pack"])
def test_a_redirect_is_not_followed(project, forge, elsewhere, path):
    git(project.clone, "config", f"http.{forge.clone_url}.followRedirects", "true")
    target = f"{elsewhere.origin}/team/net.git/info/refs?service=git-{path}"
    forge.faults = [Fault("GET", path, 302, {"Location": target})]
    assert "redirect" in project.bot(status=2).err
    assert elsewhere.calls == []


def test_loopback_is_never_reached_through_a_proxy(project, elsewhere, monkeypatch):
    monkeypatch.setenv("http_proxy", elsewhere.origin)
    git(project.clone, "config", "http.proxy", elsewhere.origin)
    project.bot()
    assert elsewhere.calls == []


def test_git_on_another_host_does_not_get_the_token(project, forge, elsewhere):
    git(
        project.clone,
        "remote",
        "set-url",
        "origin",
        f"{elsewhere.origin}/team/net.git".replace("127.0.0.1", "localhost"),
    )
    project.bot(f"--api-url={forge.origin}{forge.api}", status=2)
    assert elsewhere.calls
    assert not any(call.headers["Authorization"] for call in elsewhere.calls)


def test_a_malformed_token_is_not_repeated(project):
    assert "secret" not in project.bot(token="secret\nsecret", status=2).err


@pytest.mark.parametrize("plain", ["api", "git"])
def test_nothing_is_sent_over_plain_http_beyond_loopback(project, forge, monkeypatch, plain):
    # The stand-in plays a distant host.
    monkeypatch.setattr("msfix.bot.token.is_loopback", lambda url: False)
    api = forge.origin.replace("http:", "https:") if plain == "git" else forge.origin
    assert "never sent over plain HTTP" in project.bot(f"--api-url={api}{forge.api}", status=2).err
    assert forge.calls == []
