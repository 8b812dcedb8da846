"""What a rule may use, ours and a plugin's alike. See docs/codemods.md."""

from msfix.analysis.trace import Trace
from msfix.domain.events import Argument, Event, lineage, producer
from msfix.edits.arguments import (
    call_as_subscript,
    call_method,
    remove_arguments,
    remove_parameter,
    rename_keyword,
    replace_with_call,
    set_argument,
)
from msfix.edits.imports import spell, spell_dtype, spell_nn
from msfix.edits.layout import quoted
from msfix.edits.proposal import Proposal
from msfix.edits.splices import CannotEdit, Edit, replace, surround
from msfix.edits.statements import insert_after, insert_before, insert_item_before
from msfix.engine import dialects
from msfix.engine.rules import Diagnostic, Rule, rule
from msfix.errors import one_slip_from
from msfix.fixes.cells import add_length, add_receiver, add_return, initialise_base, rename_attribute, rename_method
from msfix.fixes.dtypes import retype
from msfix.fixes.flatten import flatten_at, is_written_through, may_be_rounded
from msfix.fixes.inputs import entry_site, reshape_target, resize_placeholder, target_sites
from msfix.fixes.leftovers import Leftovers
from msfix.fixes.losses import Adapter, adapt_loss
from msfix.fixes.project_code import Method, instances_of, is_loss, method_called
from msfix.fixes.replay import InputSizes, pytorch_defaults
from msfix.fixes.sizes import is_reached_blindly, resize, size_site
from msfix.fixes.variables import can_be_dropped, has_only_these_readers, is_always_none, is_visible_at
from msfix.index.syntax import dotted, has_no_effect, statement_of
from msfix.shapes.dims import Dim, Unknown, differ, is_int, product, same, show_shape
from msfix.shapes.tensor import Tensor
from msfix.source.site import Site

__all__ = [
    "Adapter", "Argument", "CannotEdit", "Diagnostic", "Dim", "Edit", "Event", "InputSizes", "Leftovers", "Method",
    "Proposal", "Rule", "Site", "Tensor", "Trace", "Unknown", "adapt_loss", "add_length", "add_receiver", "add_return",
    "call_as_subscript", "call_method", "can_be_dropped", "dialects", "differ", "dotted", "entry_site", "flatten_at",
    "has_no_effect", "has_only_these_readers", "initialise_base", "insert_after", "insert_before", "insert_item_before",
    "instances_of", "is_always_none", "is_int", "is_loss", "is_reached_blindly", "is_visible_at", "is_written_through",
    "lineage", "may_be_rounded", "method_called", "one_slip_from", "producer", "product", "pytorch_defaults", "quoted",
    "remove_arguments", "remove_parameter", "rename_attribute", "rename_keyword", "rename_method", "replace",
    "replace_with_call", "reshape_target", "resize", "resize_placeholder", "retype", "rule", "same", "set_argument",
    "show_shape", "size_site", "spell", "spell_dtype", "spell_nn", "statement_of", "surround", "target_sites",
]  # fmt: skip
