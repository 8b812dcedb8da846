"""A gradient scaler goes, because the ported step computes in float32."""

from __future__ import annotations

import ast

from msfix.edits.splices import CannotEdit, replace
from msfix.edits.statements import remove_statement
from msfix.fixes.translate.rewrite import Rewrite
from msfix.index.flows import call_of, origins, parent_of
from msfix.index.syntax import as_operand
from msfix.source.site import Site


def unscaled(rewrite: Rewrite) -> None:
    made, index, edits = rewrite.call, rewrite.trace.index, rewrite.changes.edits
    if made is None:
        raise CannotEdit
    for word in ("scale", "step", "update", "unscale_", "get_scale", "state_dict", "load_state_dict"):
        methods = (each for each in index.spelling(word) if type(each.node) is ast.Attribute)
        for method in (each for each in methods if made in origins(Site(each.source, each.node.value), index)):
            call = call_of(method)
            given = [Site(method.source, each) for each in (call.node.args if call else ())]
            if call is not None and word in ("scale", "step") and len(given) == 1:
                edits += replace(call, as_operand(given[0]) + ".step()" * (word == "step"))
            elif call is not None and word in ("update", "unscale_") and type(parent_of(call).node) is ast.Expr:
                edits += remove_statement(parent_of(call)) or replace(call, "pass")
            else:
                raise CannotEdit(f"its `{word}` is used")
    edits += replace(made, "None")
    rewrite.changes.steps.append("drop the scaler")
    rewrite.is_replaced = True
