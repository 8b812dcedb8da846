"""Find tensor-shape bugs in MindSpore code without running it, and repair them. See docs/api.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from msfix.errors import MsfixError
from msfix.results import (
    Assignment,
    Baselined,
    Change,
    Checks,
    Failure,
    Finding,
    Fix,
    Location,
    Network,
    Report,
    Step,
    Summary,
    Target,
    TextEdit,
)
from msfix.settings import Settings
from msfix.version import __version__

if TYPE_CHECKING:
    from msfix.api import check, networks, rules
    from msfix.edits.diff import patch
    from msfix.edits.write import write

__all__ = [
    "Assignment",
    "Baselined",
    "Change",
    "Checks",
    "Failure",
    "Finding",
    "Fix",
    "Location",
    "MsfixError",
    "Network",
    "Report",
    "Settings",
    "Step",
    "Summary",
    "Target",
    "TextEdit",
    "__version__",
    "check",
    "networks",
    "patch",
    "rules",
    "write",
]

_LAZY = {"check": "api", "rules": "api", "networks": "api", "patch": "edits.diff", "write": "edits.write"}


def __getattr__(name: str) -> object:
    """The engine loads on first use, so that `--version` and `--help` are instant."""
    if name not in _LAZY:
        raise AttributeError(f"module 'msfix' has no attribute {name!r}")
    return getattr(import_module(f"msfix.{_LAZY[name]}"), name)
