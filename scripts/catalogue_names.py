"""Walk the installed MindSpore and give each thing in it one canonical name."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from collections import defaultdict
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import mindspore

# Where an object is at home, best first. A name that a primary one declares is kept, even for a shared object.
PUBLIC = """
    ms nn ops mnp mint mint.nn mint.nn.functional mint.optim mint.linalg mint.special mint.distributed
    dataset dataset.transforms dataset.vision dataset.text dataset.audio dataset.config
    dataset.transforms.c_transforms dataset.transforms.py_transforms
    dataset.vision.c_transforms dataset.vision.py_transforms
    common.initializer communication amp context train experimental.optim experimental.optim.lr_scheduler
    ops.operations ops.functional ops.composite
""".split()  # noqa: SIM905
_PRIMARY = PUBLIC[: PUBLIC.index("ops.operations")]

_RENAMED = {"mindspore": "ms", "mindspore.common.dtype": "dtype", "mindspore.dataset.core.config": "dataset.config"}
_WALKED = {"boost", "common", "communication", "dataset", "experimental", "mint", "nn", "numpy", "ops", "parallel"}
_WALKED |= {"train"}
_TOP_ONLY = {"amp", "context", "graph", "hal", "log", "mindrecord", "profiler", "rewrite", "runtime", "utils"}
_INTERNAL = {"_op_impl", "_grad", "_grad_experimental", "_vmap", "bprop_mindir", "cluster", "obs", "browse_dataset"}
# Paths of releases before 2.0 that much code still uses.
_FORMER = {"nn.loss.loss": {"_Loss": "nn.LossBase"}}
_CONSTANT = (bool, int, float, str, type(None))


def plain(path: str) -> str:
    """The canonical spelling of a module's own path."""
    if path in _RENAMED:
        return _RENAMED[path]
    head, dot, rest = path.removeprefix("mindspore.").partition(".")
    return ("mnp" if head == "numpy" else head) + dot + rest


def is_own(value: Any) -> bool:
    """Whether MindSpore defines it, unlike the `np` or `OrderedDict` that its modules import."""
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] == "mindspore"
    if inspect.isclass(value) or inspect.isroutine(value):
        return (getattr(value, "__module__", None) or "").startswith("mindspore")
    return isinstance(value, _CONSTANT) or type(value).__module__.startswith("mindspore")


class Module:
    def __init__(self, path: str) -> None:
        module = importlib.import_module(path)
        self.path = path
        self.members = {name: value for name, value in vars(module).items() if not name.startswith("__")}
        self.children = [child.name for child in pkgutil.iter_modules(getattr(module, "__path__", []))]
        declared = getattr(module, "__all__", [name for name in self.members if not name.startswith("_")])
        self.exported = {name for name in declared if name in self.members or name in self.children}


def _walk(path: str) -> Iterator[Module]:
    module = Module(path)
    yield module
    if plain(path) in _TOP_ONLY:
        return
    for child in module.children:
        if child in _WALKED | _TOP_ONLY if path == "mindspore" else child not in _INTERNAL:
            yield from _walk(f"{path}.{child}")


def _identity(name: str, value: Any) -> Any:
    return (name, value) if isinstance(value, _CONSTANT) else id(value)


def _dtype_name(name: str, value: Any, dtypes: dict[str, Any]) -> str | None:
    if not isinstance(value, mindspore.Type):
        return None
    spelled = str(value).lower()
    known = [found for found in (spelled + "_" if spelled == "bool" else spelled, name) if dtypes.get(found) == value]
    return f"dtype.{known[0]}" if known else None


class Names:
    """`members[owner][name]` is a canonical name, and `objects[canonical]` is what the paths to it lead to.

    `settled` holds the members of a newer release. They win, so that a path has one name on every release.
    """

    def __init__(self, settled: dict[str, dict[str, str]]) -> None:
        self._settled = settled
        self._modules = {module.path: module for module in _walk("mindspore")}
        self._homes: dict[Any, list[tuple[Module, str]]] = defaultdict(list)
        for module in sorted(self._modules.values(), key=self._rank):
            for name, value in sorted(module.members.items()):
                self._homes[_identity(name, value)].append((module, name))
        self.members: dict[str, dict[str, str]] = defaultdict(dict)
        self.objects: dict[str, list[Any]] = defaultdict(list)
        self.exported: dict[str, set[str]] = defaultdict(set)
        for module in self._modules.values():
            self._record(module)
        for owner, former in _FORMER.items():
            self.members[owner].update(former)

    @staticmethod
    def _rank(module: Module) -> tuple[int, bool, int, str]:
        name = plain(module.path)
        return PUBLIC.index(name) if name in PUBLIC else len(PUBLIC), "._" in module.path, name.count("."), name

    def _record(self, module: Module) -> None:
        owner = self._of_module(module.path)
        is_public = plain(module.path) in PUBLIC
        if is_public or module.children:
            self.exported[owner] |= module.exported
        for name in sorted({*module.members, *module.children}):
            value = module.members.get(name, mindspore)  # Any module stands for a child that is not imported yet.
            if not is_public and not is_own(value):
                continue
            canonical = self._of_member(module, name)
            is_named = inspect.ismodule(value) or inspect.isclass(value) or inspect.isroutine(value)
            if is_named or canonical.rpartition(".")[0] in (*PUBLIC, "dtype"):
                self.members[owner][name] = canonical
                if not any(value is seen for seen in self.objects[canonical]):
                    self.objects[canonical].append(value)

    def _of_module(self, path: str) -> str:
        """A module that a function hides, such as `common.tensor`, shares that function's name."""
        parent, _, name = path.rpartition(".")
        if parent not in self._modules or plain(path) in PUBLIC:
            return plain(path)
        return self._of_member(self._modules[parent], name)

    def _of_member(self, module: Module, name: str) -> str:
        settled = self._settled.get(self._of_module(module.path), {}).get(name)
        if settled:
            return settled
        if name not in module.members or plain(f"{module.path}.{name}") in PUBLIC:
            return plain(f"{module.path}.{name}")
        value = module.members[name]
        if isinstance(value, ModuleType) and is_own(value):
            is_child = value.__name__ == f"{module.path}.{name}"
            return plain(value.__name__) if is_child else self._of_module(value.__name__)
        dtype = _dtype_name(name, value, self._modules["mindspore.common.dtype"].members)
        if dtype:
            return dtype
        home, spelling = self._home(module, name) if is_own(value) else (module, name)
        owner = plain(home.path)
        return self._settled.get(owner, {}).get(spelling, f"{owner}.{spelling}")

    def _home(self, module: Module, name: str) -> tuple[Module, str]:
        homes = self._homes[_identity(name, module.members[name])]
        same = [home for home in homes if home[1] == name]
        if same[0][0].path == "mindspore":
            return same[0]
        if plain(module.path) in _PRIMARY and (name in module.exported or same[0][0] is module):
            return module, name
        declared = [home for home in (*same, *homes) if plain(home[0].path) in PUBLIC and home[1] in home[0].exported]
        public = [home for home in same if plain(home[0].path) in _PRIMARY]
        defined_in = f"{getattr(module.members[name], '__module__', '')}."
        defining = [home for home in same if defined_in.startswith(f"{home[0].path}.")]
        return (*[home for home in declared if home[1] == name], *public, *declared, *defining, *same)[0]
