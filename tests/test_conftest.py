import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import environment, write_files

SKIPPING = {
    "test_module.py": "import pytest\npytest.importorskip('absent', reason='the cause')",
    "test_mark.py": "import pytest\n@pytest.mark.skip('the cause')\ndef test(): pass",
    "test_call.py": "import pytest\ndef test(): pytest.skip('the cause')",
}


@pytest.mark.parametrize(("ci", "summary"), [("", "3 skipped in"), ("true", "1 failed, 2 errors in")])
def test_a_skip_fails_in_ci_only(tmp_path, ci, summary):
    write_files(tmp_path, {**SKIPPING, "conftest.py": Path(__file__).with_name("conftest.py").read_text()})
    command = [sys.executable, "-m", "pytest", "-qra", "--continue-on-collection-errors"]
    variables = environment(CI=ci, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1].startswith(summary)
    assert done.stdout.count("the cause") >= 3
