import ast
import json
from pathlib import Path

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msfix.source.file import InvalidFile, Splice, spliced
from msfix.source.workspace import open_source
from tests.notebooks import STYLES, markdown, notebook_bytes


def opened(*cells, **style):
    return open_source(Path("n.ipynb"), notebook_bytes(*cells, **style))


def replacing(notebook, old, new):
    start = notebook.text.index(old)
    return Splice(start, start + len(old), new)


def sources(notebook):
    document = nbformat.reads(notebook.raw.decode("utf-8-sig"), as_version=4)
    nbformat.validate(document)
    return [cell.source for cell in document.cells]


def rebound(notebook):
    return {node.id for node in ast.walk(notebook.tree) if isinstance(getattr(node, "ctx", None), ast.Store)}


def test_code_cells_make_one_module():
    notebook = opened(markdown("# x = 0"), "a = 1", "", "b = await f()\nc = 3\n")
    assert ast.unparse(notebook.tree) == "a = 1\nb = await f()\nc = 3"


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("%matplotlib inline\nx = 1", "pass\nx = 1"),
        ("!echo it's (\nx = 1", "pass\nx = 1"),
        ("!pip install \\\n  a \\\n  b\nx = 1", "pass\nx = 1"),
        ("if a:\n    !ls\nelse:\n\t%cd ..", "if a:\n    pass\nelse:\n    pass"),
        ("nn.Dense?\n??nn.Dense\nnp.*load*?\n%run?", "pass\npass\npass\npass"),
        ("files = !ls\na.b, c = %env X", "files = __unknown__()\na.b, c = __unknown__()"),
        ("pip install mindspore==2.0", "pass"),
        ("%run other.py", "from __unknown__ import *"),
        ("%load other.py", "from __unknown__ import *"),
        ("%store -r x", "from __unknown__ import *"),
        ("%time y = net(x)", "pass\ny = net(x)"),
        ("%timeit net(x, k=1)", "pass\nnet(x, k=1)"),
        ("%timeit y = net(x)", "y = __unknown__(y, net, x)"),
        ("%time for i in xs: f(i)", "i = __unknown__(i, xs, f)"),
        ("%%time\nx = 1\n!ls", "x = 1\npass"),
        ("\n%%capture --no-stderr out\n%%time\nx = 1", "out = __unknown__()\nx = 1"),
        ("%%bash\nx=1", "__unknown__()"),
        ("%%bash --out listing\nls", "listing = __unknown__()"),
        ("%%writefile a.py\nx = 1", "__unknown__()"),
        ("%%timeit\nx = 1", "x = __unknown__(x)"),
        ("!ls\nx = (a\n     % b\n     != c)", "pass\nx = a % b != c"),
        ("!ls\nx = a \\\n  % b", "pass\nx = a % b"),
        ("!ls\nx = '''\n!kept\n'''  # why?\ny = 'a=!b'", "pass\nx = '\\n!kept\\n'\ny = 'a=!b'"),
        ("!ls\nx = '(' # (\n!ls", "pass\nx = '('\npass"),
        ("  x = 1\n  y = 2", "if True:\n    x = 1\n    y = 2"),
        ("!ls\r\nx = 1\r!ls\ry = 2\r", "pass\nx = 1\npass\ny = 2"),
    ],
)
def test_ipython_syntax_is_masked(cell, python):
    notebook = opened(cell, "end = 0")
    assert ast.dump(notebook.tree) == ast.dump(ast.parse(python + "\nend = 0"))
    assert notebook.cell_errors == []
    assert notebook.location(*notebook.span(notebook.tree.body[-1]))[1:] == (1, 1, 1, 8, 2)


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("x = nn.Dense(3,, 4)", {"x"}),
        ("print(net(x)", set()),
        ("a, (b, *c) = f(\nd += 1\nif (e := 3)", {"a", "b", "c", "d", "e"}),
        ("class Net(nn.Cell)\n  def f(): 1", {"Net", "f"}),
        ("import a.b, c as d\nfrom e import (\n  f,\n  g\n", {"a", "c", "d", "e", "f", "g"}),
        ("for i, j in f(pairs)\n  with f() as k: del m", {"i", "j", "k", "m"}),
        ("cfg.width = 3\nsizes[0] = 1 1", {"cfg", "sizes"}),
        ("尺寸 = （3）  # nn = 1\nprint('ms = 2')", {"尺寸"}),
        ("x = '''never closed\ny = 1", {"x", "y"}),
        ("x = 1 \\", {"x"}),
        ("x = 1\0", {"x"}),
        ("x = " + "(" * 500, {"x"}),
    ],
)
def test_a_broken_cell_rebinds_what_it_may_have_bound(cell, names):
    notebook = opened("import first", cell, "import last")
    assert rebound(notebook) == names
    assert [ast.unparse(notebook.tree.body[at]) for at in (0, -1)] == ["import first", "import last"]
    assert [notebook.invalid_at(error).cell for error in notebook.cell_errors] == [2]


def test_a_broken_cell_hands_what_it_may_have_mutated_to_an_unknown_call():
    assert ast.unparse(opened("layers.append(conv").tree) == "__unknown__(layers, conv)"


@pytest.mark.parametrize("cell", ["from m import *\n(", "%run a.py\n(", "exec(code)\n("])
def test_a_broken_cell_that_may_bind_anything(cell):
    assert opened(cell).text.startswith("from __unknown__ import *")


def test_errors_give_the_line_within_the_cell():
    notebook = opened("a = 1\nb = 2", markdown("text"), "!ls\nc = 3\nd = = 4")
    (error,) = notebook.cell_errors
    assert notebook.invalid_at(error)[1:] == (3, 5, 3, 5, 3)


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_locations_and_json_lines(style):
    notebook = opened(markdown("标题"), "a = 1", "!ls\ns = '张量😀'; target(\n  2)", **style)
    location = notebook.location(*notebook.span(notebook.tree.body[-1]))
    assert location[1:] == (2, 12, 3, 5, 3)
    assert b"target(" in notebook.raw.split(b"\n")[notebook.raw_line(location) - 1]


def test_a_timed_statement_keeps_its_columns():
    notebook = opened("%timeit  net(x)")
    assert notebook.location(*notebook.span(notebook.tree.body[-1]))[1:] == (1, 10, 1, 16, 1)


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@pytest.mark.parametrize(
    ("old", "new", "after"),
    [
        ("54", "112", "%time f()\nn = 112  # 层😀 </>\nlast = 2"),
        ("54", '"层"', '%time f()\nn = "层"  # 层😀 </>\nlast = 2'),
        ("n = 54", "m = 1\nn = m", "%time f()\nm = 1\nn = m  # 层😀 </>\nlast = 2"),
        ("last = 2\n", "last = 2\nmore = 3\n", "%time f()\nn = 54  # 层😀 </>\nlast = 2\nmore = 3"),
        ("last = 2\n", "", "%time f()\nn = 54  # 层😀 </>"),
    ],
)
def test_an_edit_gives_what_the_same_writer_would_save(style, old, new, after):
    notebook = opened(markdown("54"), "%time f()\nn = 54  # 层😀 </>\nlast = 2", "z = 0", **style)
    edited = notebook.edited([replacing(notebook, old, new)])
    assert edited.raw == notebook_bytes(markdown("54"), after, "z = 0", **style)
    assert sources(edited) == ["54", after, "z = 0"]


def test_unusual_escapes_and_item_breaks_are_kept():
    raw = rb'{"cells":[{"source":["a = 1 \u003E 2 \/", " 3\nb = 4\n", ""],"cell_type":"code"}],"nbformat":4}'
    notebook = open_source(Path("n.ipynb"), raw)
    edited = notebook.edited([replacing(notebook, "1", "9"), replacing(notebook, "4", "a > 5")])
    assert edited.raw == raw.replace(b"= 1", b"= 9").replace(b"= 4", rb"= a \u003E 5")


def test_lines_are_added_on_either_side_of_a_cell_boundary():
    notebook = opened("class A:\n    x = 1", "b = 2")
    end, start = notebook.text.index("x = 1\n") + 6, notebook.text.index("b = 2")
    edited = notebook.edited([Splice(end, end, "    y = 1\n"), Splice(start, start, "a = 1\n")])
    assert sources(edited) == ["class A:\n    x = 1\n    y = 1", "a = 1\nb = 2"]


def test_a_cell_may_be_emptied_and_filled():
    notebook = opened("a = 1", "b = 2")
    emptied = notebook.edited([replacing(notebook, "a = 1\n", "")])
    assert sources(emptied) == ["", "b = 2"]
    assert sources(emptied.edited([Splice(0, 0, "c = 3\n")])) == ["c = 3\n", "b = 2"]


def test_a_cell_with_crlf_inside_keeps_it():
    notebook = opened("a = 1\r\nb = 2")
    assert sources(notebook.edited([replacing(notebook, "b = 2\r\n", "b = 2\r\nc = 3\r\n")])) == [
        "a = 1\r\nb = 2\r\nc = 3"
    ]


@pytest.mark.parametrize(
    ("cells", "old", "new", "cause"),
    [
        (["!ls\nx = 1"], "pass", "y", "not plain Python"),
        (["x = !ls"], "x", "y", "not plain Python"),
        (["%time f(3)"], "3", "4", "not plain Python"),
        (["x = ("], "x", "y", "not plain Python"),
        (["a = 1\n!ls\nb = 2"], "1\npass\nb", "b", "not plain Python"),
        (["a = 1", "b = 2"], "1\n\nb", "b", "across cells"),
        (["a = 1"], "1", "(", "how a cell"),
        (["%%time\na = 1"], "", "import b\n", "how a cell"),
        ([markdown("a")], "", "import b\n", "no Python cell"),
    ],
)
def test_edits_that_cannot_be_saved_are_refused(cells, old, new, cause):
    notebook = opened(*cells)
    with pytest.raises(InvalidFile, match=cause):
        notebook.edited([replacing(notebook, old, new)])


LINES = st.sampled_from(["a = 1", "", "# 层\u2028😀", "!ls", "b = '\\\\\"'", "\f"])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.lists(LINES, max_size=4), min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]), st.data())
def test_any_change_of_whole_python_lines_is_saved(cells, line_end, data):
    style = data.draw(st.sampled_from(list(STYLES.values())))
    notebook = opened(*(line_end.join(lines) for lines in cells), **style)
    splices = []
    for number, start in enumerate(notebook.line_starts, 1):
        line = notebook.line(number)
        if line.startswith(("a", "#", "b")):
            new = data.draw(st.sampled_from([line, "", f"c = 2{line_end}", f"{line}d = '量'{line_end}"]))
            splices.append(Splice(start, start + len(line), new))
    edited = notebook.edited(splices)
    assert edited.text == spliced(notebook.text, splices)
    assert [source.count("!ls") for source in sources(edited)] == [lines.count("!ls") for lines in cells]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"%!?=\\\n\r\f '\"(#:*ａ²", "%%", "time", "run", "x", "if", "'''"]), max_size=12))
def test_no_cell_hides_the_next(pieces):
    notebook = opened("".join(pieces), "end = 0")
    assert notebook.location(*notebook.span(notebook.tree.body[-1]))[1:] == (1, 1, 1, 8, 2)


@pytest.mark.parametrize("metadata", [{"kernelspec": {"language": "R"}}, {"language_info": {"name": "julia"}}])
def test_other_kernels_have_no_code(metadata):
    raw = json.dumps({**json.loads(notebook_bytes("x = 1")), "metadata": metadata}).encode()
    assert open_source(Path("n.ipynb"), raw).text == ""


@pytest.mark.parametrize(
    ("raw", "cause", "line"),
    [
        (b"", "the file is empty", 1),
        (b'{\n"cells": [\n<<<<<<< HEAD', "invalid JSON: Expecting value", 3),
        (b"[" * 200_000, "nested too deeply", 1),
        (b"[]", "no list of cells", 1),
        (b'{"cells": [1]}', "no list of cells", 1),
        (b'{"nbformat": 3, "worksheets": []}', "nbformat 3 is not supported", 1),
        (b'{"cells": [{"cell_type": "code", "source": [1]}]}', "source of cell 1 is not text", 1),
        (b'{"cells": [{"cell_type": "code"}]}', "source of cell 1 is not text", 1),
        ('{\n"cells": "层"}'.encode("gbk"), "not valid UTF-8", 2),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_notebooks_name_the_cause(raw, cause, line):
    notebook = open_source(Path("n.ipynb"), raw)
    with pytest.raises(InvalidFile, match=cause) as caught:
        _ = notebook.tree
    location = notebook.invalid_at(caught.value)
    assert (location.cell, location.line, notebook.raw_line(location)) == (None, line, line)
