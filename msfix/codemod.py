"""What a rule may use, ours and a plugin's alike. See docs/codemods.md."""

from msfix.engine.replay import InputSizes, pytorch_defaults
from msfix.engine.rules import Diagnostic, Proposal, Rule, rule
from msfix.engine.trace import Trace
from msfix.interpreter.events import Argument, Event, Site, lineage, producer
from msfix.interpreter.project_code import Method, method_called
from msfix.rewrite.arguments import (
    call_as_subscript,
    call_method,
    remove_arguments,
    remove_parameter,
    rename_keyword,
    replace_with_call,
    set_argument,
)
from msfix.rewrite.edits import CannotEdit, Edit, replace, surround
from msfix.rewrite.flatten import flatten_at
from msfix.rewrite.imports import spell_nn
from msfix.rewrite.inputs import entry_site, reshape_target, resize_placeholder, target_sites
from msfix.rewrite.layout import quoted
from msfix.rewrite.leftovers import Leftovers
from msfix.rewrite.losses import Adapter, adapt_loss
from msfix.rewrite.sizes import is_reached_blindly, resize, size_site
from msfix.rewrite.statements import insert_after, insert_before, insert_item_before
from msfix.rewrite.syntax import can_be_dropped, dotted, has_no_effect
from msfix.rewrite.variables import has_only_these_readers, is_always_none, is_visible_at
from msfix.shapes.dims import Dim, Unknown, differ, is_int, product, same, show_shape
from msfix.shapes.tensor import Tensor

__all__ = [
    "Adapter", "Argument", "CannotEdit", "Diagnostic", "Dim", "Edit", "Event", "InputSizes", "Leftovers", "Method",
    "Proposal", "Rule", "Site", "Tensor", "Trace", "Unknown", "adapt_loss", "call_as_subscript", "call_method",
    "can_be_dropped", "differ", "dotted", "entry_site", "flatten_at", "has_no_effect", "has_only_these_readers",
    "insert_after", "insert_before", "insert_item_before", "is_always_none", "is_int", "is_reached_blindly",
    "is_visible_at", "lineage", "method_called", "producer", "product", "pytorch_defaults", "quoted",
    "remove_arguments", "remove_parameter", "rename_keyword", "replace", "replace_with_call", "reshape_target",
    "resize", "resize_placeholder", "rule", "same", "set_argument", "show_shape", "size_site", "spell_nn", "surround",
    "target_sites",
]  # fmt: skip
