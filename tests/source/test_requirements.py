import pytest

from msfix.errors import MsfixError
from msfix.source.requirements import parse_version, required_version
from msfix.source.workspace import Workspace


def version_of(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return required_version(folder, Workspace(str(folder))).version


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("mindspore==2.2.14", (2, 2)),
        ("MindSpore == 2.3.0rc1  # pinned", (2, 3)),
        ("mindspore_ascend==1.6.*", (1, 6)),
        ("mindspore-gpu[extra]===1.10.1 ; sys_platform == 'linux'", (1, 10)),
        ("mindspore==2.0.0 --hash=sha256:00 \\", (2, 0)),
        ("mindspore~=2.4.1", (2, 4)),
        ("mindspore (>=2.2.0, <2.3)", (2, 2)),
        ("mindspore>=2.2,<2.3.0,!=2.2.1", (2, 2)),
        ("mindspore>2.2.1,<=2.2.14", (2, 2)),
        ("mindspore>=2.10", (2, 10)),
        ("mindspore>=2.11,<3", (2, 11)),
        ("mindspore~=2.4", None),
        ("mindspore==2.*", None),
        ("mindspore>=2.9", None),
        ("mindspore>=2.2,<2.3.1", None),
        ("mindspore>=2.2,<=2.3", None),
        ("mindspore>=2.2,<3", None),
        ("mindspore>=2.10,<2.3", None),
        ("mindspore<2.1", None),
        ("mindspore", None),
        ("mindspore==latest", None),
        ("mindspore @ file:///wheels/mindspore-2.2.0.whl", None),
        ("mindspore @ file:///wheels/mindspore-2.2.0-cp39-cp39-linux_x86_64.whl", (2, 2)),
        ("https://example.invalid/2.0.0/mindspore_gpu-2.0.0rc1-cp39-cp39-linux_x86_64.whl", (2, 0)),
        ("./wheels/mindspore-2.0.0-cp39-cp39-win_amd64.whl", (2, 0)),
        ("mindspore-dev==2.0.0.dev20230109", (2, 0)),
        ("mindspore==2", (2, 0)),
        ("mindspore==v2.0.0", (2, 0)),
        ("mindspore>=2.2,<2.3,", (2, 2)),
        ("mindspore \\\n  ==2.2.0", (2, 2)),
        ("mindspore 2.0.0 py39_0", (2, 0)),
        ("# mindspore==2.2.0", None),
        ("mindspore-lite==2.2.0", None),
        ("mindspore_gl==0.2", None),
    ],
)
def test_requirement_lines(tmp_path, line, expected):
    assert version_of(tmp_path, {"requirements.txt": f"numpy==1.26\r\n{line}\r\n"}) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements-gpu.txt", "mindspore-gpu==2.2.0"),
        ("requirements.txt", "mindspore==2.2.0".encode("utf-16")),
        ("requirements.txt", "mindspore==2.2.0".encode("utf-8-sig")),
        ("requirements.txt", "# 依赖\nmindspore==2.2.0".encode("gbk")),
        ("pyproject.toml", '[project]\nkeywords = ["mindspore"]\ndependencies = ["mindspore==2.2.0"]'),
        ("pyproject.toml", '[project.optional-dependencies]\nrun = ["mindspore~=2.2.0"]'),
        ("pyproject.toml", '[dependency-groups]\nrun = [{include-group = "a"}, "mindspore==2.2"]'),
        ("pyproject.toml", '[tool.poetry.dependencies]\npython = "^3.9"\nmindspore = "2.2.0"'),
        ("pyproject.toml", '[tool.poetry.dependencies]\nmindspore = {version = "~2.2", optional = true}'),
        ("pyproject.toml", '[tool.poetry.group.run.dependencies]\nmindspore = "2.2.0"'),
        ("setup.py", 'NEEDS = 1\nsetup(keywords=["mindspore"], install_requires=["mindspore==2.2.0"])'),
        ("requirement.txt", "mindspore==2.2.0"),
        ("requirements/runtime.txt", "mindspore==2.2.0"),
        ("setup.cfg", "[metadata]\nkeywords = mindspore\n[options]\ninstall_requires =\n  six\n  mindspore==2.2.0"),
        ("environment.yml", "name: mindspore\nchannels: [mindspore]\ndependencies: [mindspore=2.2.0=py39_0]"),
        ("environment.yml", "dependencies:\n  - mindspore::mindspore-cpu=2.2"),
        ("environment.yaml", "dependencies:\n  - pip\n  - pip:\n    - mindspore==2.2.0"),
    ],
)
def test_each_kind_of_file(tmp_path, name, text):
    assert version_of(tmp_path, {name: text}) == (2, 2)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[project\ndependencies = ["mindspore==2.2.0"]'),
        ("pyproject.toml", 'project = "mindspore==2.2.0"'),
        ("pyproject.toml", '[tool.poetry.dependencies]\nmindspore = "^2.2.0"'),
        ("setup.cfg", "mindspore==2.2.0"),
        ("environment.yml", "dependencies: [mindspore=2.2"),
        ("environment.yml", "- mindspore=2.2"),
        ("requirements.txt", b"\xff\xfe\x00"),
        ("requirements.txt/inner", "mindspore==2.2.0"),
    ],
)
def test_broken_or_loose_files_give_no_version(tmp_path, name, text):
    assert version_of(tmp_path, {name: text}) is None


def test_files_that_disagree_give_no_version(tmp_path):
    files = {"requirements.txt": "mindspore==2.2.0", "requirements-gpu.txt": "mindspore-gpu==1.10.1"}
    assert version_of(tmp_path, files) is None


def test_the_nearest_mention_decides(tmp_path):
    files = {
        "requirements.txt": "mindspore==2.2.0",
        "silent/requirements.txt": "numpy",
        "pinned/requirements.txt": "mindspore==1.8.1",
        "loose/requirements.txt": "mindspore>=1.8",
        "broken/pyproject.toml": "mindspore ==",
    }
    version_of(tmp_path, files)
    found = [
        required_version(tmp_path / name / "src", Workspace(str(tmp_path))).version
        for name in ("silent", "pinned", "loose", "broken")
    ]
    assert found == [(2, 2), (1, 8), None, None]


def test_nothing_above_the_top_is_read(tmp_path):
    version_of(tmp_path, {"requirements.txt": "mindspore==2.2.0", "project/src/net.py": ""})
    assert required_version(tmp_path / "project" / "src", Workspace(str(tmp_path / "project"))).version is None


@pytest.mark.parametrize(
    ("text", "expected"), [("2.10", (2, 10)), ("2.3.0rc1", (2, 3)), (" v1.6.0 ", (1, 6)), ("2.7.1.post1", (2, 7))]
)
def test_parse_version(text, expected):
    assert parse_version(text) == expected


@pytest.mark.parametrize("text", ["", "2", "latest", "2.x", ">=2.3", "2.3.", "2.3\n4"])
def test_parse_version_names_bad_input(text):
    with pytest.raises(MsfixError, match="invalid MindSpore version") as raised:
        parse_version(text)
    assert repr(text) in str(raised.value)


@pytest.mark.parametrize("option", ["-r ", "-c ", "--requirement=", "-r"])
def test_an_included_file_is_followed_even_in_a_circle(tmp_path, option):
    files = {"requirements.txt": f"{option}pins/base.txt", "pins/base.txt": "-r ../requirements.txt\nmindspore==2.2.0"}
    assert version_of(tmp_path, files) == (2, 2)


def test_an_exact_pin_narrows_a_range_in_another_file(tmp_path):
    files = {"requirements.txt": "mindspore==2.2.0", "setup.py": "setup(install_requires=['mindspore>=1.8'])"}
    assert version_of(tmp_path, files) == (2, 2)


@pytest.mark.parametrize(
    "line", ["mindspore==latest", "-r missing.txt", "git+https://example.invalid/org/mindspore.git@r2.0", "mindspore"]
)
def test_a_pin_that_is_not_understood_keeps_the_parents_from_deciding(tmp_path, line):
    version_of(tmp_path, {"requirements.txt": "mindspore==2.10.0", "inner/requirements.txt": line})
    assert required_version(tmp_path / "inner", Workspace(str(tmp_path))) == (None, ("requirements.txt",))
