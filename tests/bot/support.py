"""A project on a forge, and a small analysis that lets a test choose the findings."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from msfix.bot import cli
from msfix.results import Change, Failure, Finding, Fix, Location, Report, Step
from tests.command import MSFIX, environment

BOT = str(Path(MSFIX).with_name("msfix-bot"))
BRANCH = "msfix/fixes"
BROKEN = "import layers\n\nhead = Dense(WRONG, 10)\n"
UNPARSABLE = "def (:"
FIXED = BROKEN.replace("WRONG", "RIGHT")


class Pull(NamedTuple):
    number: int
    state: str
    title: str
    body: str


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def git(folder, *arguments):
    """As a person, whatever the test has done to the environment."""
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=Maintainer", "-c", "user.email=maintainer@example.invalid"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def toy_analysis(paths, settings):
    """WRONG is fixed, UNPARSABLE an invalid file, and CRASH an internal error. Shapes come from train.py."""
    findings, changes, failures = [], [], []
    for file in sorted(file for path in paths for file in ([path] if path.is_file() else path.rglob("*.py"))):
        content = file.read_bytes()
        if b"CRASH" in content:
            failures.append(Failure(file, "out of cheese"))
        elif UNPARSABLE.encode() in content:
            place = Location(file, 1, 1, 1, 1)
            findings.append(Finding(rule="invalid-file", severity="error", location=place, message="bad syntax"))
        elif b"WRONG" in content and "toy" not in settings.ignore:
            changes.append(Change(file, content, content.replace(b"WRONG", b"RIGHT")))
            findings += [
                Finding(
                    rule="toy",
                    severity="error",
                    location=Location(file, number, 1, number, 2),
                    message=f"a wrong size in {file}",
                    excerpt=line,
                    trace=(Step("input", Location(file.with_name("train.py"), 1, 1, 1, 2), "(2, 3)"),),
                    fix=Fix("safe", "use the right size", ()),
                    fixed=True,
                )
                for number, line in enumerate(content.decode(errors="replace").splitlines(), 1)
                if "WRONG" in line
            ]
    return Report(findings=tuple(findings), changes=tuple(changes), failures=tuple(failures))


class Project:
    """The maintainer works in `work`. The bot runs in `clone`, which is shallow and never fetches, as in CI."""

    def __init__(self, forge, folder, monkeypatch, capfd, files):
        self.forge = forge
        self.work, self.clone = folder / "work", folder / "clone"
        self._monkeypatch, self._capfd = monkeypatch, capfd
        git(folder, "init", "--initial-branch=main", "work")
        git(self.work, "remote", "add", "origin", forge.push_url)
        self._commit(files, "main")
        forge.wait_until_ready()
        git(folder, "clone", "--depth=1", self.work.as_uri(), "clone")
        git(self.clone, "remote", "set-url", "origin", forge.clone_url)
        monkeypatch.chdir(self.clone)

    def push(self, files, branch="main", *options):
        """Commit on top of the remote's branch. None deletes a file."""
        git(self.work, "checkout", "--detach", self.head(branch))
        self._commit(files, branch, *options)

    def _commit(self, files, branch, *options):
        for name, content in files.items():
            path = self.work / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        git(self.work, "add", "--all")
        git(self.work, "commit", "--allow-empty", *(options or ["--message=Work"]))
        git(self.work, "push", "--force", "origin", f"HEAD:refs/heads/{branch}")

    def head(self, branch=BRANCH):
        git(self.work, "fetch", "--prune", "origin")
        return git(self.work, "for-each-ref", "--format=%(objectname)", f"refs/remotes/origin/{branch}").strip()

    def read(self, name, branch=BRANCH):
        return git(self.work, "cat-file", "blob", f"{self.head(branch)}:{name}")

    def edited(self, branch=BRANCH):
        """The files that differ from the base, which the branch must be one commit ahead of."""
        head = self.head(branch)
        assert git(self.work, "rev-parse", f"{head}^") == git(self.work, "rev-parse", "origin/main")
        return git(self.work, "diff", "--name-only", "-z", "origin/main", head).split("\0")[:-1]

    def states(self):
        return [pull.state for pull in self.forge.pulls()]

    def bot(self, *arguments, token=None, analyse=toy_analysis, status=0):
        """Run the command in this process."""
        token = self.forge.token if token is None else token
        self._monkeypatch.setenv("MSFIX_TOKEN", token)
        self._capfd.readouterr()
        outcome = Outcome(cli.run([*self.forge.options, *arguments], analyse), *self._capfd.readouterr())
        assert outcome.status == status, outcome
        assert "internal error" not in outcome.err
        assert not token or token not in outcome.out + outcome.err
        return outcome

    def installed_bot(self, *arguments, token=None, status=0):
        """Run the installed command, and so the real analysis."""
        token = self.forge.token if token is None else token
        command = [BOT, *self.forge.options, *arguments]
        done = subprocess.run(command, env=environment(MSFIX_TOKEN=token), capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stderr
        assert not token or token not in done.stdout + done.stderr
        return Outcome(status, done.stdout, done.stderr)
