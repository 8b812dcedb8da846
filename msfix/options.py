"""The options that `msfix` and `msfix-bot` share."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from msfix.settings import DEVICES, Settings
from msfix.settings_file import is_version, load_settings

_Command = TypeVar("_Command", bound=Callable[..., Any])
# Sockets and git refuse a time-out of `inf`.
_LONGEST_WAIT = 1e6


def _rule_names(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for value in values for name in value.replace(",", " ").split())


def _version(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not is_version(value):
        raise click.BadParameter(f"{value!r} is not a version such as 2.10.")
    return value


def _command(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.strip():
        raise click.BadParameter("the command is empty.")
    return value


def _jobs(context: click.Context, option: click.Parameter, value: int | None) -> int | None:
    if value is not None and value < 0:
        raise click.BadParameter(f"{value} is negative; 0 means every core.")
    return value


def seconds(context: click.Context, option: click.Parameter, value: float) -> float:
    if not value > 0:
        raise click.BadParameter(f"{value:g} is not a number of seconds above 0.")
    return min(value, _LONGEST_WAIT)


_OPTIONS = (
    click.option(
        "--select", metavar="RULES", multiple=True, callback=_rule_names, help="Use only these rules (comma-separated)."
    ),
    click.option("--ignore", metavar="RULES", multiple=True, callback=_rule_names, help="Leave out these rules."),
    click.option(
        "--exclude", metavar="PATTERN", multiple=True, help="Skip files that match (.gitignore syntax). Repeatable."
    ),
    click.option(
        "--unsafe-fixes/--no-unsafe-fixes", default=None, help="Also make the fixes that pick among possible intents."
    ),
    click.option("--crashes-only/--no-crashes-only", default=None, help="Leave out the tidy-ups of code that works."),
    click.option(
        "--mindspore-version",
        metavar="VERSION",
        callback=_version,
        help="The version to check against. Default: the one in the project's requirements.",
    ),
    click.option(
        "--upgrade-from",
        metavar="VERSION",
        callback=_version,
        help="The version that the code was written for. Calls keep their old meaning on the newest one.",
    ),
    click.option(
        "--from-pytorch/--no-from-pytorch",
        default=None,
        help="The code was written with PyTorch in mind. Calls keep PyTorch's meaning.",
    ),
    click.option(
        "--device",
        type=click.Choice(DEVICES, case_sensitive=False),
        metavar="DEVICE",
        help="CPU, GPU or Ascend, for scripts that do not say. With CPU, missing kernels are errors.",
    ),
    click.option(
        "--input",
        "inputs",
        metavar="SPEC",
        multiple=True,
        help="A network and its input shapes, such as 'src.lenet:LeNet5(10)=32,1,32,32'. "
        "Put ; between inputs, and ? for an unknown size. Repeatable.",
    ),
    click.option(
        "--plugin",
        "plugins",
        metavar="FILE",
        multiple=True,
        type=click.Path(path_type=Path),
        help="Run this Python file and use the rules that it defines. Repeatable.",
    ),
    click.option(
        "--baseline", metavar="FILE", type=click.Path(path_type=Path), help="Report and fix only what this file lacks."
    ),
    click.option("--jobs", metavar="N", type=int, callback=_jobs, help="Processes to use. Default: 0, every core."),
    click.option(
        "--verify",
        metavar="COMMAND",
        callback=_command,
        help="Keep the fixes only if this shell command passes with them.",
    ),
    click.option(
        "--verify-timeout",
        metavar="SECONDS",
        type=float,
        callback=seconds,
        default=600,
        help="Count --verify as failed after this long. Default: 600.",
    ),
)


def analysis_options(command: _Command) -> _Command:
    """Add the shared options. The command takes `verify` and `verify_timeout`, and the rest go to `settings_for`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def settings_for(paths: Sequence[str | Path], **options: Any) -> Settings:
    """The settings file nearest to the folder that holds all of `paths`, under the values of `analysis_options`."""
    try:
        start = os.path.commonpath([os.path.abspath(path) for path in paths or ["."]])
    except ValueError:  # The paths are on different drives.
        start = "."
    return load_settings(Path(start), **options)
