"""Attributes that a file may store other than through `self`, judged by its text so that unreached code counts."""

from __future__ import annotations

import re

from msfix.source.file import SourceFile

_ASSIGNED = re.compile(r"\.(?<!\bself\.)(\w+)\s*=(?!=)")
_QUOTED = r"""(?<=["'])\w+(?=["'])"""
_SETTERS = {"setattr": _QUOTED, "_to_cell": _QUOTED, r"register_\w+": _QUOTED, r"add_flags\w*": r"\w+(?=\s*=)"}
"""How a function's name ends -> where its arguments name attributes."""


def attributes_set_from_outside(source: SourceFile) -> set[str]:
    found: set[str] | None = vars(source).get("set_from_outside")
    if found is None:
        found = vars(source)["set_from_outside"] = set(_ASSIGNED.findall(source.text))
        for setter, names in _SETTERS.items():
            for arguments in re.findall(rf"{setter}\(([^)]*)", source.text):
                found.update(re.findall(names, arguments))
    return found
