"""The part of docs/commands.md that comes from `--help`."""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

import click

from threecard.cli.main import threecard

Option = tuple[str, str]  # Its flags and its help.

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
MARK = "<!-- scripts/write-reference writes the rest of this page. -->\n"


def contexts(
    command: click.Command, parent: click.Context | None = None
) -> Iterator[click.Context]:
    context = click.Context(
        command, parent, command.name, terminal_width=90, **command.context_settings
    )
    yield context
    for each in getattr(command, "commands", {}).values():
        yield from contexts(each, context)


def options_of(context: click.Context) -> list[Option]:
    records = (each.get_help_record(context) for each in context.command.params)
    return [record for record in records if record]


def section(context: click.Context, shared: Collection[Option]) -> str:
    """A command's help, in which the shared options are only named."""
    text, options = context.make_formatter(), options_of(context)
    context.command.format_usage(context, text)
    context.command.format_help_text(context, text)
    if own := [option for option in options if option not in shared]:
        with text.section("Options"):
            text.write_dl(own)
    if flags := [option[0].split()[0].rstrip(",") for option in options if option in shared]:
        text.write(f"\nShared: {' '.join(flags)}\n")
    return f"\n## {context.command_path}\n\n```text\n{text.getvalue()}```\n"


def page() -> str:
    _, *commands = contexts(threecard)
    uses = Counter(option for context in commands for option in options_of(context))
    shared = [option for option, times in uses.most_common() if times >= 3]
    text = commands[0].make_formatter()
    text.write_dl(shared)
    return "".join(
        [
            PAGE.read_text().partition(MARK)[0] + MARK,
            f"\n## Shared options\n\n```text\n{text.getvalue()}```\n",
            *(section(context, shared) for context in commands),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(page())
