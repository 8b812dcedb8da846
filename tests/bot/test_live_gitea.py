"""The installed command with the real analysis, and what only a real forge can show."""

from html.parser import HTMLParser

import pytest

from msfix.bot.body import SIZE_LIMIT
from tests.bot.real_gitea import GiteaRepository
from tests.bot.support import Project
from tests.cli.programs import NEEDS_A_GUESS
from tests.command import demo_files

live = pytest.mark.parametrize("forge", ["gitea"], indirect=True)


def test_the_demo_in_a_private_repository_from_first_request_to_merge(gitea, tmp_path, monkeypatch, capfd):
    forge, files = GiteaRepository(gitea, private=True), demo_files()
    project = Project(forge, tmp_path, monkeypatch, capfd, {**files, "src/conv.py": NEEDS_A_GUESS})
    assert "wants credentials" in project.installed_bot("--dry-run", "src", token="", status=2).err
    assert "denied permission" in project.installed_bot("src", token=gitea.tokens["reader"], status=2).err
    assert "nothing was pushed" in project.installed_bot("src", "--verify=false", status=2).err
    assert (project.states(), project.head()) == ([], "")

    assert "Opened" in project.installed_bot("src", "--verify=grep -q '32 . 8 . 8' src/network.py").out
    assert project.edited() == ["src/network.py", "src/objective.py"]
    (pull,) = forge.pulls()
    fixes, for_a_person = pull.body.split("## Needs a person")
    assert all(words in fixes for words in ("(8, 2048)", "train.py:15", "**Checkpoints:**", "**Verified:**"))
    assert "kernel-too-large" in for_a_person and "msfix-bot-" not in pull.body

    # The input's size comes from a file outside the named path.
    project.push({"train.py": files["train.py"] + "def (:\n"})
    assert "train.py cannot be parsed" in project.installed_bot("src", status=2).err
    assert forge.pulls() == [pull]

    project.push({"train.py": files["train.py"], "config.yaml": files["config.yaml"].replace("32", "64")})
    assert "Updated" in project.installed_bot("src", "--unsafe-fixes").out
    assert "nn.Dense(32 * 16 * 16, 64)" in project.read("src/network.py")
    assert "`kernel-too-large` at `src/conv.py:" in forge.pulls()[0].body.split("(**unsafe**)")[0]
    assert "up to date" in project.installed_bot("src", "--unsafe-fixes").out

    forge.merge(1)
    assert project.installed_bot("src").out == "Nothing to fix.\n"
    assert project.states() == ["merged"]


def tags_in(html):
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(html)
    return tags


@live
def test_text_from_the_repository_is_rendered_as_text(project, forge):
    markup = "``` ` <img src=x> [a](b) ![a](b) @stranger #1 --> | _a_"
    plain = tags_in(forge.render("**a** `b`\n\n## c\n\n### d\n\n```text\ne\n```\n\n---"))
    project.push({f"{markup}\n# b.py": f"WRONG  # {markup}\n"})
    project.bot(f"--verify=: '{markup}'")
    html = forge.render(forge.pulls()[0].body)
    assert tags_in(html) == plain and html.count("stranger") >= 3
    assert {"a", "img"} <= tags_in(forge.render(markup.replace("`", "")))


@live
def test_a_huge_body_is_stored_whole_and_recognised(project, forge):
    project.push({"net.py": "层 = Dense(WRONG, 10)  # 分类层\n" * 3000})
    project.bot()
    assert SIZE_LIMIT * 0.9 < len(forge.pulls()[0].body.encode()) < 65_536
    assert "up to date" in project.bot().out
