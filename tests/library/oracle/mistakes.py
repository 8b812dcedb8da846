"""Turn any snippet into a near miss, so that every API also meets invalid and unusual input."""

import ast
import random

_MAKERS = ("f", "i", "b")
_EXTRA_ARGUMENTS = (0, 1, -1, True, None)
_DTYPES = ("float16", "float64", "int32", "int64", "uint8", "bool_")


def mistaken(snippet):
    """The snippet with one number, axis, item or argument changed. One snippet always gives the same result."""
    tree, chance = ast.parse(snippet), random.Random(snippet)
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Call | ast.Tuple | ast.List) or _is_whole(node)]
    node = chance.choice(nodes)
    if isinstance(node, ast.Constant):
        number = node.value
        node.value = not number if isinstance(number, bool) else chance.choice([0, 1, -1, number + 1, 5, -number])
        return ast.unparse(tree)
    items = node.args if isinstance(node, ast.Call) else node.elts
    is_shape = not isinstance(node, ast.Call) or getattr(node.func, "id", None) in _MAKERS
    if items and chance.random() < 0.5:
        del items[chance.randrange(len(items)) if is_shape else -1]
    elif is_shape:
        items.insert(chance.randint(0, len(items)), ast.Constant(chance.choice([1, 2])))
    else:
        items.append(ast.Constant(chance.choice(_EXTRA_ARGUMENTS)))
    return ast.unparse(tree)


def _is_whole(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, int)


def retyped(snippet):
    """The snippet with one or all of its inputs in another dtype. None if it makes no input."""
    tree, chance = ast.parse(snippet), random.Random(snippet)
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and getattr(node.func, "id", "") in _MAKERS]
    dtype = ast.parse(f"ms.{chance.choice(_DTYPES)}", mode="eval").body
    for call in calls if chance.random() < 0.5 else chance.sample(calls, min(len(calls), 1)):
        call.func, call.args = ast.Attribute(ast.Call(call.func, call.args, []), "astype"), [dtype]
    return ast.unparse(tree) if calls else None
