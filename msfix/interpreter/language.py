"""Importing this module completes the interpreter's dispatch table."""

import ast

# ruff: noqa: F401
from msfix.interpreter import calls, definitions, expressions, imports, loops, statements
from msfix.interpreter.dispatch import COMPILERS, runs
from msfix.shapes.dims import Unknown

# `pass`, type aliases, and whatever a newer Python adds, bind nothing that has a shape.
runs(*set(ast.stmt.__subclasses__()) - COMPILERS.keys())(lambda _frame, _node: None)
runs(*set(ast.expr.__subclasses__()) - COMPILERS.keys())(lambda _frame, _node: Unknown())
