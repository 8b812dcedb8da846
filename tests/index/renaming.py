"""Rename a program's own identifiers and alias its imports, without changing what it does or its line numbers.

A word is renamed everywhere or nowhere, so scopes need no resolving. One doubtful use keeps a word as it is.
"""

import ast
import builtins
import re
from pathlib import PurePosixPath

MISLEADING = """
    drop_ratio use_conversion beta split target_length expected version weight_mask hidden_width MyLoss raises_level
    update info weight_scale keep_prob batch_size num_classes image_size in_size is_training debug device_target rank
    label_smooth criterion logger config args cfg kwargs cls this main forward loss_scale epoch seed momentum Backbone
    DenseBlock FlattenHead TestNet Config ShapeError torch_like legacy checkpoint dataset sens mask width channels
""".split()  # noqa: SIM905
# What Python or an outside class calls, or reads, on an object of the program's.
OUTSIDE = {
    *"construct bprop training weight bias has_bias in_channels out_channels stride reduction sparse cell_list".split(),  # noqa: SIM905
    *"shape size ndim dtype data name mean sum flatten view reshape cells setUp tearDown run setter".split(),  # noqa: SIM905
    *("add_flags_recursive", "forward", "step"),
    *(name for kind in (dict, list, str, set) for name in dir(kind)),
}
# Not part of `\n`, `{x!r}` or `f"..."`.
WORD = re.compile(r"(?<![\\!])\b[^\W\d]\w*\b(?![\"'])")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def _root(node):
    while isinstance(node, ast.Attribute | ast.Call):
        node = node.value if isinstance(node, ast.Attribute) else node.func
    return getattr(node, "id", None)


def _words(text):
    # With `--image-size` for `image_size`.
    return {*re.findall(r"\w+", text), *re.findall(r"\w+", re.sub(r"\b-\b", "_", text))}


def _bound(node):
    if isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.ExceptHandler)):
        return node.name
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return node.attr if getattr(node.value, "id", None) in ("self", "cls") else None
    return node.arg if isinstance(node, ast.arg) else getattr(node, "asname", None)


def _members(scope):
    for statement in scope.body:
        defines = isinstance(statement, (*FUNCTIONS, ast.ClassDef))
        yield from map(_bound, [statement] if defines else ast.walk(statement))


def _parameters(definition):
    if isinstance(definition, ast.ClassDef):
        fields = {part.target.id for part in definition.body if isinstance(part, ast.AnnAssign)}
        return fields.union(*(_parameters(part) for part in definition.body if _bound(part) == "__init__"))
    return {parameter.arg for parameter in (*definition.args.args, *definition.args.kwonlyargs)}


class Renaming:
    """One renaming of the project `{name: text}`. `files` is the result, and `names` maps old names to new."""

    def __init__(self, files, random):
        trees = {name: ast.parse(text) for name, text in files.items() if name.endswith(".py")}
        self._paths = {part.removesuffix(".py") for name in files for part in PurePosixPath(name).parts}
        nodes = [node for tree in trees.values() for node in ast.walk(tree)]
        imports = [alias for node in nodes for alias in self._outside_aliases(node)]
        imported = {alias.asname or alias.name.partition(".")[0] for alias in imports}
        self._unaliased = {alias.name.partition(".")[0] for alias in imports if not alias.asname}

        prose = [text for name, text in files.items() if name not in trees]
        prose += [comment for name in trees for comment in re.findall("#.*", files[name])]
        prose += [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
        quoted = _words("\n".join(prose))
        kept = quoted | self._paths | set(dir(builtins)) | self._used_outside(nodes, imported)
        kept |= {alias.name.partition(".")[0] for alias in imports if "." in alias.name and not alias.asname}
        taken = _words("\n".join(files.values())) | self._paths
        kept |= {part for word in taken for match in re.findall(r"^_([^_]\w*?)(__\w+)", word) for part in match}
        if taken & {"dict", "EasyDict", "OrderedDict"}:
            taken.add("update")  # it could hide the method

        pool = [name for name in MISLEADING if name not in taken]
        random.shuffle(pool)
        self.names = {}
        for number, word in enumerate(sorted({*map(_bound, nodes), *imported} - kept - {None})):
            # `fc1` may be reached as f"fc{i}".
            if (
                word.endswith("_")
                or word.lower().startswith(("test", "pytest_"))
                or word.rstrip("0123456789") in quoted
            ):
                continue
            new = pool.pop() if pool and random.random() < 0.75 else f"{random.choice('qTzK')}{number}"
            while new in taken:
                new += "q"
            self.names[word] = re.match("_*", word)[0] + new
        self.files = files | {name: self._rename(files[name], tree) for name, tree in trees.items()}

    def _outside_aliases(self, node):
        if isinstance(node, ast.ImportFrom):
            own = node.level or node.module.partition(".")[0] in {*self._paths, "__future__"}
            return [] if own else [alias for alias in node.names if alias.name != "*"]
        aliases = node.names if isinstance(node, ast.Import) else []
        return [alias for alias in aliases if alias.name.partition(".")[0] not in self._paths]

    def _used_outside(self, nodes, imported):
        """The words that may be an attribute or a keyword of something that the program did not define."""
        members = {name for node in nodes if isinstance(node, ast.Module | ast.ClassDef) for name in _members(node)}
        members |= {_bound(node) for node in nodes if isinstance(node, ast.Attribute)}
        definitions = [node for node in nodes if isinstance(node, (*FUNCTIONS, ast.ClassDef))]
        for_own = set(map(_bound, nodes))
        words = {name for node in nodes if isinstance(node, ast.ClassDef) for name in _members(node)} & OUTSIDE
        for node in nodes:
            if isinstance(node, ast.Attribute):
                if _root(node) in imported:
                    # An alias is only ever a bare name, so `ms.nn` does not stand in its way.
                    words |= {node.attr} - (self._unaliased - for_own)
                elif node.attr in OUTSIDE or node.attr not in members or node.attr in self._unaliased:
                    words.add(node.attr)
            elif isinstance(node, ast.Call | ast.ClassDef):
                function = getattr(node, "func", None)
                callee = getattr(function, "id", None) or getattr(function, "attr", None)
                found = [_parameters(each) for each in definitions if each.name == callee]
                own = found and _root(function) not in imported and callee not in OUTSIDE | {"__init__"}
                words |= {keyword.arg for keyword in node.keywords} - (set.intersection(*found) if own else set())
        return words

    def _rename(self, text, tree):
        lines = text.encode().splitlines(keepends=True)

        def offset(line, column):
            return len((b"".join(lines[: line - 1]) + lines[line - 1][:column]).decode())

        def span(node):
            return offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)

        edits, imports = [], []
        for node in ast.walk(tree):
            for alias in self._outside_aliases(node):
                imports.append(range(*span(node)))
                if new := self.names.get(alias.asname or alias.name):
                    edits.append((*span(alias), f"{alias.name} as {new}"))
        for match in WORD.finditer(text):
            word, start = match[0], match.start()
            member_of_package = word in self._unaliased and text[start - 1 : start] == "."
            if word in self.names and not member_of_package and not any(start in each for each in imports):
                edits.append((*match.span(), self.names[word]))
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        return text


def normal_form(change, names):
    """The fixed file with each new name in `names` taken back, and without its layout."""
    old = {new: word for word, new in names.items()}
    # Whether an import that the fix adds needs an alias depends on which names are free.
    text, before = change.after.decode(), _words(change.before.decode())
    aliases = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.alias) and node.asname]
    old |= {alias.asname: alias.name for alias in aliases if alias.asname not in before and "." not in alias.name}
    tree = ast.parse(WORD.sub(lambda match: old.get(match[0], match[0]), text))
    for node in ast.walk(tree):
        if isinstance(node, ast.alias) and node.asname == node.name:
            node.asname = None
    return ast.unparse(tree)
