"""The `msfix-bot` command: its options, and how each way of ending becomes a message and an exit status."""

from __future__ import annotations

import re
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import click

from msfix.bot.forges import FORGES
from msfix.bot.http import one_line
from msfix.bot.run import Analysis, Bot, Job
from msfix.bot.token import VARIABLE, Token, take_token
from msfix.bot.worktree import Author
from msfix.errors import MsfixError
from msfix.options import analysis_options, seconds
from msfix.results import Report
from msfix.settings import Settings
from msfix.version import __version__

_FAILED = 2
_INTERRUPTED = 130


class _Session(NamedTuple):
    token: Token | None
    analyse: Analysis

    def say(self, message: str, *, err: bool = True) -> None:
        """Every message passes through here, so that none can show the token."""
        click.echo(one_line(self.token.hide(message) if self.token else message), err=err)


def _author(context: click.Context, option: click.Parameter, value: str | None) -> Author:
    match = re.fullmatch(r"\s*([^<>\n]*[^<>\s])\s*<([^<>\s]+@[^<>\s]+)>\s*", value or "")
    if value is not None and match is None:
        raise click.BadParameter("expected a name and an address, such as 'Build Robot <robot@example.com>'.")
    return Author(*match.groups()) if match else Author()


@click.command(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    epilog=f"The token comes from {VARIABLE}. Exit status: 0 when the job is done, 2 when it could not be.",
)
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Print the title, body and patch, and change nothing. Needs no token.")
@click.option("--forge", type=click.Choice(list(FORGES)), help="Default: told from the remote's host.")
@click.option("--api-url", metavar="URL", help="Such as https://git.example.com/api/v1. Default: from the remote.")
@click.option("--base", metavar="NAME", help="The branch to fix. Default: the remote's default branch.")
@click.option("--branch", metavar="NAME", default=Job.branch, help=f"The bot's own branch. Default: {Job.branch}.")
@click.option("--remote", metavar="NAME", default=Job.remote, help=f"The git remote. Default: {Job.remote}.")
@click.option(
    "--author", metavar="'NAME <EMAIL>'", callback=_author, help="Who the commit is from. Default: msfix-bot."
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=float,
    callback=seconds,
    default=Job.timeout,
    help=f"Give up on a server that is silent this long. Default: {Job.timeout}.",
)
@analysis_options
@click.version_option(__version__, prog_name="msfix-bot", message="%(prog)s %(version)s")
@click.pass_obj
def command(session: _Session, /, *, dry_run: bool, **options: Any) -> int:
    """Propose msfix's fixes as one pull request, and keep it up to date.

    Run it in a clone. It analyses PATHS (default: the current folder) as they are on the remote's base branch, in a
    temporary worktree. Your checkout is never touched.
    """
    own = {name: options.pop(name) for name in Job.__dataclass_fields__.keys() & options.keys()}
    bot = Bot(Job(**own, options=options), session.token, session.analyse, session.say)
    # What a plugin prints must not end up in the patch.
    with redirect_stdout(sys.stderr):
        result = bot.preview() if dry_run else bot.publish()
    if isinstance(result, bytes):
        click.echo(result, nl=False)
    else:
        session.say(result, err=False)
    return 0


def run(arguments: Sequence[str], analyse: Analysis) -> int:
    session = _Session(None, analyse)
    try:
        session = _Session(take_token(), analyse)
        return int(command.main(arguments, prog_name="msfix-bot", obj=session, standalone_mode=False))
    except (click.Abort, KeyboardInterrupt):
        session.say("stopped: interrupted")
        return _INTERRUPTED
    except click.ClickException as error:
        session.say(f"error: {error.format_message()} See msfix-bot --help.")
    except (MsfixError, OSError) as error:
        session.say(f"error: {error}")
    except Exception as error:
        session.say(f"internal error: {type(error).__name__}: {error} (msfix {__version__})")
    return _FAILED


def _check(paths: Sequence[Path], settings: Settings) -> Report:
    from msfix.api import check

    return check(paths, settings)


def main() -> NoReturn:
    # A cancelled CI job still removes the worktree.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(run(sys.argv[1:], _check))
