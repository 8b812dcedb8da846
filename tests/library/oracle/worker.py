"""Run snippets on real MindSpore: one JSON string a line in, one pickled outline and error text out.

It is a process of its own because some kernels abort on invalid input. It needs only MindSpore and Python 3.9,
so that it also runs under the oldest release.
"""

import ast
import contextlib
import itertools
import json
import os
import pickle
import re
import signal
import sys
import tempfile
from importlib import import_module, invalidate_caches
from pathlib import Path

RAISES = "raises"
SECONDS_PER_SNIPPET = 60
NO_KERNEL = re.compile(
    r"kernel \w+ unregistered|Create kernelmod for op|not supported on this device|Kernel select failed"
)
COMPILED = """
{statements}

@ms.jit
def shapes({inputs}):
    result = {expression}
    if isinstance(result, tuple):
        return [part.shape for part in result]
    return result.shape

answer = shapes({inputs})
"""
_numbers = itertools.count()


def outline(value):
    if isinstance(value, (tuple, list)):
        return [outline(item) for item in value]
    if hasattr(value, "asnumpy"):
        value = value.asnumpy()  # operators run asynchronously, so this is where they raise
    if hasattr(value, "shape"):
        return {"shape": tuple(map(int, value.shape)), "dtype": str(getattr(value, "dtype", ""))}
    return value if type(value) in (bool, int, float, str, type(None)) else repr(value)


def run(text):
    tree = ast.parse(text)
    last = ast.Expression(tree.body.pop().value)
    names = {}
    try:
        exec(compile(tree, "<snippet>", "exec"), names)
        return outline(eval(compile(last, "<snippet>", "eval"), names)), None
    except Exception as error:
        return RAISES, f"{type(error).__name__}: {error}"


class Hoister(ast.NodeTransformer):
    """Moves the making of inputs and layers out of an expression, because graph mode would run or fold them."""

    def __init__(self):
        self.statements, self.inputs = [], []

    def visit_Call(self, node):
        if getattr(node.func, "id", None) in ("f", "i", "b"):
            name = self.hoisted(node)
            self.inputs.append(name.id)
            return name
        if isinstance(node.func, ast.Call):
            node.func = self.hoisted(node.func)
        return self.generic_visit(node)

    def hoisted(self, node):
        name = f"hoisted{len(self.statements)}"
        self.statements.append(f"{name} = {ast.unparse(node)}")
        return ast.Name(name)


def inferred(text):
    """The shapes that the graph compiler works out. It needs no kernel, since only the shapes are used."""
    tree, hoister = ast.parse(text), Hoister()
    expression = ast.unparse(hoister.visit(tree.body.pop().value))
    statements = "\n".join([ast.unparse(tree), *hoister.statements])
    name = f"snippet_{os.getpid()}_{next(_numbers)}"  # Graph mode reads the source of an importable module.
    source = COMPILED.format(statements=statements, inputs=", ".join(hoister.inputs), expression=expression)
    Path(f"{name}.py").write_text(source, encoding="utf-8")
    invalidate_caches()
    try:
        return import_module(name).answer, None
    except Exception as error:
        return RAISES, f"no kernel, and in graph mode {type(error).__name__}: {error}"


def serve(mindspore, reply):
    """Answer until the input ends. Returns whether it did, rather than a failure leaving the runtime unusable."""
    for line in sys.stdin:
        signal.alarm(SECONDS_PER_SNIPPET)
        text = json.loads(line)
        answer = run(text)
        # An error that is raised late must not count against the next snippet.
        is_usable = answer[1] is None or any(still_works(mindspore) for _ in range(3))
        if is_usable and NO_KERNEL.search(answer[1] or ""):
            answer = inferred(text)
        signal.alarm(0)
        reply(answer)
        if not is_usable:
            return False
    return True


def still_works(mindspore):
    with contextlib.suppress(Exception):
        return mindspore.ops.neg(mindspore.Tensor([1.0])).asnumpy()[0] == -1
    return False


def main(folder):
    os.chdir(folder)  # MindSpore leaves dumps of failed graphs in the current folder
    sys.path.insert(0, folder)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # MindSpore prints too

    def reply(answer):
        pickle.dump(answer, answers, protocol=4)
        answers.flush()

    import mindspore

    reply(tuple(map(int, mindspore.__version__.split(".")[:2])))
    finished, unusable = 0, 75
    while True:
        # Forking after the import makes a replacement cheap.
        if os.fork() == 0:
            os._exit(finished if serve(mindspore, reply) else unusable)
        status = os.waitstatus_to_exitcode(os.wait()[1])
        if status == finished:
            return
        if status != unusable:
            reply((RAISES, f"the process died with status {status}"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
