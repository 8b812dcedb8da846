"""Notebooks as different programs save them."""

import json
import re

STYLES = {
    "jupyter": {},
    "escaped": {"ensure_ascii": True, "indent": 2},
    "windows": {"line_end": "\r\n", "encoding": "utf-8-sig"},
    "tabs": {"indent": "\t"},
    "one-line": {"indent": None},
    "single-string": {"as_list": False},
}


def markdown(source):
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def code(source):
    output = {"name": "stdout", "output_type": "stream", "text": ['"source": [54]\n']}
    return {"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": [output], "source": source}


def notebook_bytes(*cells, indent=1, ensure_ascii=False, line_end="\n", encoding="utf-8", as_list=True):
    """A string stands for a code cell."""
    cells = [code(cell) if isinstance(cell, str) else cell for cell in cells]
    if as_list:
        cells = [{**cell, "source": re.findall(r".*\n|.+", cell["source"])} for cell in cells]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    document = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
    return (
        (json.dumps(document, indent=indent, ensure_ascii=ensure_ascii) + "\n").replace("\n", line_end).encode(encoding)
    )
