"""A module for another release is no error, if the program imports it only there."""

import pytest

import msfix
from tests.command import write_files
from tests.programs import run_main

FILES = {
    ".git/HEAD": "",
    "backends/__init__.py": "",
    "backends/old.py": "from mindspore.dataset.transforms.vision import c_transforms as vision\n",
    "backends/new.py": "from mindspore.dataset import vision\n",
}
EITHER = "import importlib.util\nimport mindspore\n{}:\n    from backends import old\n{}:\n    import backends.new\n"
OPTIONAL = [
    EITHER.format("try", "except ImportError"),
    EITHER.format("if mindspore.__version__ < '1'", "else"),
    EITHER.format("is_old = not hasattr(mindspore, 'jit')\nif is_old", "else"),
    EITHER.format("if importlib.util.find_spec('mindspore.dataset.vision') is None", "else"),
    "try:\n    from backends.new import vision\nexcept ImportError:\n    from backends.old import vision\n",
]
NEEDED = [
    "from backends.old import vision\n",
    EITHER.format("import sys\nif sys.argv", "else"),
    EITHER.format("try", "except ImportError") + "import backends.old\n",
    "try:\n    from backends import old\nexcept ImportError:\n    import backends.old\n",
]


@pytest.mark.parametrize("main", OPTIONAL + NEEDED)
def test_only_a_needed_one_is_reported(tmp_path, main):
    report = msfix.check([write_files(tmp_path, {**FILES, "main.py": main})])
    assert [finding.rule for finding in report.findings] == ["removed-api"] * (main in NEEDED)


@pytest.mark.parametrize("main", OPTIONAL + NEEDED)
def test_only_a_needed_one_fails(tmp_path, main):
    assert run_main(write_files(tmp_path, {**FILES, "main.py": main})).passed == (main in OPTIONAL)
