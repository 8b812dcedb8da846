"""The `msfix` command: its options, and how each way of ending becomes a message and an exit status."""

from __future__ import annotations

import gc
import os
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

import click

from msfix.cli import modes
from msfix.errors import MsfixError, described
from msfix.options import analysis_options, settings_for
from msfix.report.streams import Streams
from msfix.version import __version__

_INTERRUPTED = 130
_CLASHES = (
    ("--verify", "--dry-run", "there would be no written files to test"),
    ("--verify", "-", "there would be no written files to test"),
    ("--interactive", "-", "both read stdin"),
    ("--from-log -", "-", "both read stdin"),
    ("--interactive", "--from-log -", "both read stdin; save the log to a file"),
    ("--shapes", "-", "--shapes reads saved files"),
    ("--shapes", "--verify", "--shapes makes no fixes"),
    ("--shapes", "--interactive", "--shapes makes no fixes"),
    ("--shapes", "--output-format", "--shapes has only its table"),
    *(("--write-baseline", other, "it only records") for other in ("-", "--interactive", "--shapes", "--verify")),
    ("--write-baseline", "--dry-run", "it changes no source anyway"),
)


@click.command(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    epilog="Exit status: 0 when no finding remains, 1 when some do, 2 when msfix could not do its job.",
)
@click.argument("paths", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Write nothing. Print a patch for `git apply`, and findings on stderr.")
@click.option("--interactive", is_flag=True, help="Ask about each fix.")
@analysis_options
@click.option("--from-log", metavar="FILE", help="Take sizes from a MindSpore error in this log (- is stdin).")
@click.option(
    "--write-baseline",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Record today's findings, and fix nothing.",
)
@click.option("--no-cache", is_flag=True, help="Neither read nor keep the results of earlier runs.")
@click.option("--shapes", is_flag=True, help="Print each network's shapes, and why any is unknown. Writes nothing.")
@click.option(
    "--output-format",
    metavar="FORMAT",
    type=click.Choice([*modes.TEXT_FORMATS, *modes.MACHINE_FORMATS]),
    default="full",
    help="full (default) or concise; or json, sarif, github or gitlab, on stdout in place of the patch.",
)
@click.option("--statistics", is_flag=True, help="Also count the findings by rule and cause.")
@click.option("--absolute-paths", is_flag=True, help="Show absolute paths in findings, as PyCharm's links need.")
@click.option("--stdin-filename", metavar="PATH", help="Where the source on stdin belongs in the project.")
@click.option("--exit-zero", is_flag=True, help="Exit with 0 even when findings remain.")
@click.option("--explain", metavar="RULE", help="Print a rule's manual.")
@click.option("--list-rules", is_flag=True, help="Print every rule with its summary.")
@click.version_option(__version__, prog_name="msfix", message="%(prog)s %(version)s")
@click.pass_obj
def command(
    streams: Streams,
    /,
    *,
    paths: tuple[str, ...],
    dry_run: bool,
    interactive: bool,
    verify: str | None,
    verify_timeout: float,
    from_log: str | None,
    write_baseline: Path | None,
    no_cache: bool,
    shapes: bool,
    output_format: str,
    statistics: bool,
    absolute_paths: bool,
    stdin_filename: str | None,
    exit_zero: bool,
    explain: str | None,
    list_rules: bool,
    **options: Any,
) -> int:
    """Find what will crash a MindSpore program without running it, and repair it.

    Fixes the Python files and notebooks in PATHS (default: the current folder), then shows the diff and the findings
    that remain. With - as the path, reads source on stdin and prints it back fixed.
    """
    _refuse_clashes(
        {
            "-": "-" in paths,
            "--dry-run": dry_run,
            "--from-log -": from_log == "-",
            "--interactive": interactive,
            "--output-format": output_format in modes.MACHINE_FORMATS,
            "--shapes": shapes,
            "--verify": verify is not None,
            "--write-baseline": write_baseline is not None,
        }
    )
    buffer = _buffer_path(paths, stdin_filename)
    streams.show_absolute_paths(absolute_paths)
    # What a plugin prints must not end up in a patch, or in an editor's buffer.
    with redirect_stdout(sys.stderr):
        if list_rules or explain is not None:
            return modes.describe_rules(explain, options["plugins"], streams)
        named: Sequence[str | Path] = [buffer] if buffer else paths or ["."]
        settings = settings_for(named, log=None if from_log is None else streams.read_log(from_log), **options)
        if shapes:
            return modes.show_shapes(named, settings, streams)
        settings = settings if no_cache else replace(settings, cache=_cache_folder())
        if write_baseline is not None:
            return modes.record_baseline(named, write_baseline, settings, streams)
        run = modes.Run(settings, streams, output_format, dry_run, statistics)
        status = run.filter(buffer) if buffer else run.fix(named, interactive, verify, verify_timeout)
    return modes.CLEAN if exit_zero and status == modes.FINDINGS else status


def _cache_folder() -> Path:
    if given := os.environ.get("MSFIX_CACHE_DIR"):
        return Path(given).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("msfix", appauthor=False)


def _refuse_clashes(used: dict[str, bool]) -> None:
    for first, second, reason in _CLASHES:
        if used[first] and used[second]:
            raise MsfixError(f"{first} cannot be used with {'source on stdin' if second == '-' else second}: {reason}")


def _buffer_path(paths: Sequence[str], stdin_filename: str | None) -> Path | None:
    if "" in paths:
        raise MsfixError("a path is empty; use . for the current folder")
    if "-" not in paths:
        if stdin_filename is not None:
            raise MsfixError("--stdin-filename needs - as the path")
        return None
    if len(paths) > 1:
        raise MsfixError("- must be the only path; name the source with --stdin-filename")
    path = Path(stdin_filename or "stdin.py")
    if path.is_dir():
        raise MsfixError(f"--stdin-filename must name a file, but {path} is a folder")
    return path.resolve()


def main() -> NoReturn:
    # The engine collects between projects, when there is garbage to find.
    gc.disable()
    status = _run(sys.argv[1:])
    # Python would otherwise walk and free every syntax tree on its way out.
    gc.freeze()
    sys.exit(status)


def _run(arguments: list[str]) -> int:
    streams = Streams()
    try:
        return int(command.main(prog_name="msfix", obj=streams, standalone_mode=False))
    except (click.Abort, KeyboardInterrupt):
        label, message, status = "stopped", "interrupted", _INTERRUPTED
    except click.ClickException as error:
        label, message, status = "error", f"{error.format_message()} See msfix --help.", modes.FAILED
    except MsfixError as error:
        label, message, status = "error", _shortened(str(error)), modes.FAILED
    except OSError as error:
        cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
        label, message, status = "error", cause, modes.FAILED
    except Exception as error:
        label, message, status = "internal error", described(error, f"msfix {__version__}"), modes.FAILED
    with suppress(MsfixError, OSError, KeyboardInterrupt):
        streams.err.say(label, message, "error")
    with suppress(MsfixError, OSError, KeyboardInterrupt):
        if _is_filter(arguments):
            streams.return_source_unchanged(wait=status != _INTERRUPTED)
    return status


def _shortened(message: str) -> str:
    """With paths from the current folder, as in findings."""
    try:
        return re.sub(rf"(?<!\S){re.escape(os.getcwd() + os.sep)}", "", message)
    except OSError:  # The current folder has been removed.
        return message


def _is_filter(arguments: list[str]) -> bool:
    """Judged from the raw words, because an editor needs its text back even when they do not parse."""
    reads_source = any(word == "-" and previous != "--from-log" for previous, word in pairwise(["", *arguments]))
    return reads_source and "--dry-run" not in arguments
