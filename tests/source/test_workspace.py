"""Every read goes through the workspace, and nothing outlives one check."""

import pytest

import msfix
from msfix.source import kept
from tests.command import write_files

READER = "import {0}\nfrom mindspore import nn, ops\nnn.Dense(8, 2)(ops.ones((2, {0}.{1}(open('{2}'))['width'])))\n"
INPUTS = [
    ("c.yaml", "width: 8", "width: 6", READER.format("yaml", "safe_load", "c.yaml")),
    ("c.json", '{"width": 8}', '{"width": 6}', READER.format("json", "load", "c.json")),
    ("requirements.txt", "mindspore==2.10.0", "mindspore==2.0.0", "import mindspore as ms\nms.mint.ones(2)\n"),
]


@pytest.mark.parametrize(("name", "right", "wrong", "program"), INPUTS)
def test_buffers_and_later_saves_are_read(tmp_path, name, right, wrong, program):
    write_files(tmp_path, {".git/HEAD": "", "main.py": program, name: right})
    assert not msfix.check([tmp_path]).findings
    assert msfix.check([tmp_path], buffers={tmp_path / name: wrong.encode()}).findings
    write_files(tmp_path, {name: wrong})
    assert msfix.check([tmp_path]).findings
    assert not msfix.check([tmp_path], buffers={tmp_path / name: right.encode()}).findings


def test_an_edited_plugin_is_loaded_again(tmp_path):
    plugin = tmp_path / "plugin.py"
    for name in ("first", "second"):
        plugin.write_text(f"from msfix.codemod import rule\n@rule()\ndef {name}(event, trace): 'Nothing.'\n")
        assert msfix.rules(msfix.Settings(plugins=(plugin,)))[-1].name == name


def test_a_kept_file_is_made_again_only_when_its_bytes_change(monkeypatch):
    store, made = kept.Kept(), []

    def check(raw):
        with store.in_use():
            return kept.made_from("main.py", raw, make)

    def make(path, raw):
        made.append(raw)
        return raw.upper()

    assert [check(b"a"), check(b"a"), check(b"b")] == [b"A", b"A", b"B"]
    assert made == [b"a", b"b"]
    monkeypatch.setattr(kept, "MAX_BYTES", 0)
    check(b"b")
    assert store.made == {}
