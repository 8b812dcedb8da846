"""Write the catalogue of the installed MindSpore to msfix/catalogue/data/.

Run it under MindSpore 2.10.0 first, and then under 2.0.0 (Python 3.9) and 2.7.0 to 2.9.0, because their files hold
only what differs from the newest. msfix/catalogue/release.py describes the format.
"""

from __future__ import annotations

import argparse
import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import catalogue_modules
import catalogue_primitives
import catalogue_signatures as signatures
import mindspore
from catalogue_names import PUBLIC, Names, is_own
from mindspore import nn, ops

DATA = Path(__file__).resolve().parent.parent / "msfix" / "catalogue" / "data"
NEWEST = "2.10"
INSTALLED = ".".join(mindspore.__version__.split(".")[:2])
PRIMITIVES = f"{INSTALLED}-primitives.tsv"


def settled_members() -> dict[str, dict[str, str]]:
    members: dict[str, dict[str, str]] = defaultdict(dict)
    if INSTALLED == NEWEST:
        return members
    for line in (DATA / f"{NEWEST}.tsv").read_text(encoding="utf-8").splitlines():
        key, *groups = line.split("\t")
        for prefix, *words in map(str.split, groups if key.startswith("members ") else ()):
            for word in words:
                members[key.split()[1]][word.partition(">")[0]] = prefix[:-1] + word.rpartition(">")[2]
    return members


def members_row(owner: str, members: dict[str, str]) -> str:
    groups = defaultdict(list)
    for name, canonical in sorted(members.items()):
        home, dot, spelling = canonical.rpartition(".")
        groups[home + dot].append(name if spelling == name else f"{name}>{spelling}")
    return "\t".join([f"members {owner}", *(f"{home}* {' '.join(words)}" for home, words in sorted(groups.items()))])


def kind_of(value: Any) -> str:
    if not inspect.isclass(value):
        return "module" if inspect.ismodule(value) else "function" if callable(value) else "value"
    return "cell" if issubclass(value, nn.Cell) else "primitive" if issubclass(value, ops.Primitive) else "class"


def field(alternatives: signatures.Alternatives) -> str:
    return "".join(f"({alternative})" for alternative in alternatives or ())


def api_row(name: str, values: list[Any]) -> str | None:
    kinds = sorted({kind_of(value) for value in values})
    kind = kinds[0] if len(kinds) == 1 else "value"
    is_public = (name.rpartition(".")[0] or "ms") in PUBLIC
    if not is_public and name not in PUBLIC and kind not in ("cell", "primitive", "class"):
        return None
    fields = [f"api {name}", kind]
    if kind not in ("module", "value") and all(map(is_own, values)):
        fields.append(field(signatures.either(*map(signatures.of_call, values))))
    if kind == "cell":
        fields.append(field(signatures.either(*map(signatures.of_construct, values))))
        found = [signatures.cell_attributes() if name == "nn.Cell" else signatures.extra_attributes(v) for v in values]
        if is_public and None not in found:
            fields.append(f"({' '.join(sorted(set().union(*(names or () for names in found))))})")
    return "\t".join(fields).rstrip()


def rows() -> Iterator[str]:
    names = Names(settled_members())
    yield from (members_row(owner, members) for owner, members in names.members.items())
    yield from (f"exports {owner}\t{' '.join(sorted(found))}".rstrip() for owner, found in names.exported.items())
    yield from filter(None, (api_row(name, values) for name, values in names.objects.items()))
    for owner, methods in {
        "Tensor": signatures.of_tensor_methods(),
        "ms.Model": signatures.of_methods(mindspore.Model),
        "dataset.Dataset": signatures.of_methods(mindspore.dataset.Dataset),
    }.items():
        yield from (f"api {owner}.{name}\tmethod\t{field(found)}".rstrip() for name, found in methods.items())


def primitive_rows(only: list[str]) -> Iterator[str]:
    """Measuring all of them takes minutes, so a few can be measured again by themselves."""
    yield from catalogue_primitives.rows(only)
    for row in (DATA / PRIMITIVES).read_text(encoding="utf-8").splitlines() if only else ():
        if row.partition("\t")[0].removeprefix("inputs ops.") not in only:
            yield row


def write(path: Path, lines: Iterator[str]) -> None:
    path.write_bytes("".join(f"{line}\n" for line in sorted(lines)).encode())


def differences(suffix: str, lines: Iterable[str]) -> Iterator[str]:
    own = {line.partition("\t")[0]: line for line in lines}
    text = "" if INSTALLED == NEWEST else (DATA / f"{NEWEST}{suffix}.tsv").read_text(encoding="utf-8")
    newest = {line.partition("\t")[0]: line for line in text.splitlines()}
    yield from (line for key, line in own.items() if newest.get(key) != line)
    yield from (f"{key}\t-" for key in newest.keys() - own.keys())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=DATA, help="the folder to write to")
    parser.add_argument("--primitives", nargs="+", default=(), help="measure only these and keep the other rows")
    parser.add_argument("--no-primitives", action="store_true", help="for a release between the oldest and newest")
    options = parser.parse_args()
    if not options.no_primitives:  # First, because a process that has run an operator cannot be forked.
        write(options.output / PRIMITIVES, primitive_rows(options.primitives))
    write(options.output / f"{INSTALLED}.tsv", differences("", rows()))
    write(options.output / f"{INSTALLED}-modules.tsv", differences("-modules", catalogue_modules.rows()))


if __name__ == "__main__":
    main()
