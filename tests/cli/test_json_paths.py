from tests.cli.programs import BROKEN
from tests.command import findings, write_files


def test_a_chinese_path_under_an_ascii_locale(tmp_path):
    found = findings(write_files(tmp_path, {"网络.py": BROKEN}), LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert [each["path"] for each in found] == ["网络.py"]
