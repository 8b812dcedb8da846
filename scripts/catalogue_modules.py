"""Every module of the installed MindSpore that can be imported, private ones too, with the names that it holds."""

from __future__ import annotations

import importlib
import pkgutil
import sys
from collections.abc import Iterator
from types import ModuleType

import mindspore

# Kernels, tools and native code, which differ between builds or cannot be imported without a device.
_UNLISTED = {
    "_akg", "_extends", "_op_impl", "bin", "bprop_mindir", "config", "include", "lib", "ops_generate", "run_check",
}  # fmt: skip
ANYTHING = "*"


def _is_unlisted(path: str, name: str) -> bool:
    return name.startswith(("_c_", "_ms_", "lib")) or (name in _UNLISTED and not path.startswith("mindspore.dataset"))


def _names(module: ModuleType) -> set[str]:
    found = set()
    for name, value in vars(module).items():
        is_module = isinstance(value, ModuleType) and value.__name__.partition(".")[0] == "mindspore"
        if is_module:
            found.add(f"{name}/" if value.__name__ == f"{module.__name__}.{name}" else f"{name}>{value.__name__}")
        elif not name.startswith("__"):
            found.add(name)
    return found | ({ANYTHING} if "__getattr__" in vars(module) else set())


def _walk(path: str, loaded: dict[str, set[str]]) -> Iterator[tuple[str, set[str]]]:
    try:
        module = importlib.import_module(path)
    except BaseException:  # it may work on another device
        yield path, {ANYTHING}
        return
    names = loaded.get(path) or _names(module)
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        inner = f"{path}.{child.name}"
        names |= set() if child.name in names else {f"{child.name}/"}
        if _is_unlisted(path, child.name) or child.name == "__main__":
            yield inner, {ANYTHING}
        else:
            yield from _walk(inner, loaded)
    yield path, names


def rows() -> Iterator[str]:
    # Taken first, because importing a module would hide a function of the same name.
    loaded = {path: _names(module) for path, module in sys.modules.items() if path.partition(".")[0] == "mindspore"}
    found = dict(_walk(mindspore.__name__, loaded))
    # What is imported without a file of its own, or from a folder with no `__init__.py`.
    for path, module in list(sys.modules.items()):
        is_below_unlisted = any(ANYTHING in found.get(path[:at], ()) for at in range(len(path)) if path[at] == ".")
        if path.startswith("mindspore.") and path not in found and not is_below_unlisted:
            found.update(_walk(path, loaded) if module.__name__ == path else {path: _names(module)})
    yield from (f"{path}\t{' '.join(sorted(names))}" for path, names in found.items())
