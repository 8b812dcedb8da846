"""`save` and `load`. A checkpoint holds one flat dictionary of tensors, so anything else is pickled."""

from __future__ import annotations

import ast

from msfix.fixes.translate.rewrite import NotThisDialect, Rewrite
from msfix.fixes.translate.stand_ins import purpose_of, use_stand_in
from msfix.index.bindings import api_of
from msfix.index.flows import call_of, origins
from msfix.index.project import Index
from msfix.source.site import Site

_PICKLING = {
    "save": '''def save(obj, f):
    """Pickles what is more than one flat dictionary of tensors, which save_checkpoint refuses."""
    with <contextlib.nullcontext>(f) if hasattr(f, "write") else open(f, "wb") as stream:
        <pickle.dump>(obj, stream)''',
    "load": '''def load(f, map_location=None, weights_only=None):
    """Reads a pickle, which can run code: use it only on files of your own."""
    with <contextlib.nullcontext>(f) if hasattr(f, "read") else open(f, "rb") as stream:
        return <pickle.load>(stream)''',
}


def pickled(rewrite: Rewrite) -> None:
    index = rewrite.trace.index
    if index.remembered(_needs_pickles, lambda: _needs_pickles(index)):
        use_stand_in(rewrite, _PICKLING[rewrite.row.old])


def _needs_pickles(index: Index) -> bool:
    """For the whole project, since any `load` may read what any `save` wrote."""
    if any(purpose_of(_PICKLING["save"]) in source.text for source in index.sources):
        return True
    calls = filter(None, (call_of(site) for site in index.spelling("save") if api_of(site) == "ms.save"))
    given = (each for call in calls for node in call.node.args for each in origins(Site(call.source, node), index))
    return any(each and (type(each.node) is ast.Dict or api_of(each) == "io.BytesIO()") for each in given)


def optimizer_state(rewrite: Rewrite) -> None:
    """An optimizer's own `load_state_dict` refuses what its `state_dict` gave."""
    made = origins(Site(rewrite.callee.source, rewrite.callee.node.value), rewrite.trace.index)
    if not all(each and "optim." in api_of(each) for each in made):
        raise NotThisDialect
