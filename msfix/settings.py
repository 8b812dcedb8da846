"""Everything that steers one run."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

DEVICES = ("CPU", "GPU", "Ascend")


@dataclass(frozen=True, kw_only=True)
class Settings:
    select: tuple[str, ...] = ()
    """Rules to report and fix. Empty means all."""
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    """Patterns in .gitignore syntax, relative to `root`."""
    root: Path | None = None
    """The folder that `exclude` is relative to. None means the current one."""
    unsafe_fixes: bool = False
    mindspore_version: str | None = None
    """Such as "2.3". None means the version in the project's requirements, if there is one."""
    upgrade_from: str | None = None
    """The release that the code was written for. The target is then `mindspore_version`, or else the newest known."""
    from_pytorch: bool = False
    """The code was written with PyTorch's meanings in mind."""
    crashes_only: bool = False
    """Leave out the tidy-ups of code that works."""
    device: str | None = None
    """One of "CPU", "GPU" or "Ascend", for scripts that do not say. None means that it is not known."""
    inputs: tuple[str, ...] = ()
    """Roots with their input shapes, such as "src.lenet:LeNet5(10)=32,1,32,32"."""
    log: str | None = None
    """Output of a crashed run, whose sizes count as evidence."""
    plugins: tuple[Path, ...] = ()
    """Python files that define rules. They are run, so they never come from a settings file."""
    jobs: int = 1
    """Processes to use. 0 means one for each core."""
    installed_plugins: bool = True
    """Whether to load the rules of installed packages."""
    baseline: Path | None = None
    """A file of findings that are neither reported nor fixed."""
    cache: Path | None = None
    """A folder that keeps results between runs."""
    fixes: bool = True
    """False only finds, and leaves hidden what a fix would uncover."""
    assignments: bool = False
    """Whether the report gives the shape after each assignment."""


def readings(pattern: str) -> list[str]:
    """A backslash is .gitignore's escape, and also how Windows writes a path. Excluding both meanings loses neither."""
    return list(dict.fromkeys((pattern, pattern.replace("\\", "/"))))
