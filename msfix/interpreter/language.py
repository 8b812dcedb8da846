"""Importing this module completes the interpreter's dispatch tables."""

import ast

# ruff: noqa: F401
from msfix.interpreter import calls, definitions, expressions, imports, loops, statements
from msfix.interpreter.machine import EXPRESSIONS, STATEMENTS
from msfix.shapes.dims import Unknown

# `pass`, type aliases, and whatever a newer Python adds, bind nothing that has a shape.
for kind in ast.stmt.__subclasses__():
    STATEMENTS.setdefault(kind, lambda _frame, _node: None)
for expression in ast.expr.__subclasses__():
    EXPRESSIONS.setdefault(expression, lambda _frame, _node: Unknown())
