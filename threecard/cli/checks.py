"""Commands that check a whole store or a file."""

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from threecard.cli import options

if TYPE_CHECKING:
    from threecard.audit.verdict import Verdict


@click.command()
@options.checkpoint_option
@options.key_option
@options.policy_option
@click.option(
    "--already-audited",
    metavar="CHECKPOINT",
    type=options.FILE,
    help="One that you passed as --checkpoint to an audit that held. Games untouched since are "
    "held to it by their hashes, and not replayed.",
)
@click.option(
    "--allow-behind",
    is_flag=True,
    help="Audit a restored backup, though it is shorter than the log remembered here.",
)
@click.option(
    "--jobs",
    type=int,
    metavar="N",
    help="Processes. Default: every core for a large store, else 1.",
)
@options.verbose_option
@options.html_option
@options.tz_option
@options.json_option
@options.db_option
def audit(verbose: bool, html: str | None, as_json: bool, **settings: Any) -> None:
    """Check every game and the log as a whole.

    It changes nothing and repairs nothing.

    \b
    Example:
      threecard audit --checkpoint monday.checkpoint --key house.key
      threecard audit --already-audited monday.checkpoint
    """
    from threecard.cli import verdicts

    verdict = _audit(settings) if html is None else _audit_onto_page(html, settings)
    if html == "-":
        sys.exit(verdict.exit_code)
    verdicts.finish_with(verdict, as_json, verbose)


def _audit(settings: dict[str, Any]) -> "Verdict":
    from threecard.cli import output

    with output.progress_bar("Auditing") as progress:
        return options.open_house().audit(progress=progress, **settings)


def _audit_onto_page(path: str, settings: dict[str, Any]) -> "Verdict":
    from threecard.audit.verify import read_anchors
    from threecard.cli import reports

    files, key = settings["checkpoint"] or (), settings["key"]
    with reports.page_at(
        path, [*files, key, settings["policy"], settings["already_audited"]]
    ) as fill:
        verdict = _audit(settings)
        # A pipe cannot be read again. What came through one is still named among the checks.
        is_pipe = key and os.path.exists(key) and not os.path.isfile(key)
        held = read_anchors(filter(os.path.isfile, files), None if is_pipe else key)
        fill("audit.html", verdict=verdict, key=held.key, checkpoints=held.given)
    return verdict


@click.command()
@click.argument("file", metavar="FILE|URL", type=options.FILE)
@options.checkpoint_option
@options.key_option
@options.policy_option
@options.verbose_option
@options.tz_option
@options.json_option
def verify(file: str, verbose: bool, as_json: bool, **anchors: Any) -> None:
    """Check an export, a receipt, a report, evidence or a server, with no store.

    A FILE of - is standard input. A server, named by its http:// or https:// URL,
    must prove that its log extends each --checkpoint; its games are not replayed.
    A receipt is UNVERIFIED, with exit 2, unless a given or known key signed it.

    \b
    Example:
      threecard verify receipt.jsonl --key house.key
    """
    from threecard.audit.verify import read_anchors, verified
    from threecard.cli import output, story_layout, verdicts

    if file.lower().startswith(("http://", "https://")):
        from threecard.client.api import Client

        with Client(file) as client:
            verdict = client.verify(**anchors)
        verdicts.finish_with(verdict, as_json, verbose, f"the log at {client.url}")
        return
    source = sys.stdin.buffer if file == "-" else file
    with output.progress_bar("Verifying") as progress:
        check = verified(source, read_anchors(**anchors), progress)
    if not as_json:
        story_layout.say_receipt(check, options.chosen_zone(), verbose)
    verdicts.finish_with(check.verdict, as_json, verbose)
