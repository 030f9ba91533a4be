"""Reports to hand over: each is one HTML file that needs nothing else, and runs no script."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from threecard import __version__
from threecard.cards.hand_words import card_name
from threecard.cli import options, verdicts
from threecard.cli.story import when
from threecard.errors import BadInput
from threecard.saving import saved
from threecard.text import printable

_RIGHT_TO_LEFT = (
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_RUN = re.compile(f"{_RIGHT_TO_LEFT}+(?:[ \u200c\u200d]+{_RIGHT_TO_LEFT}+)*")


def _kept_apart(value: object) -> object:
    """Or a name that is written from right to left would change places with the number after it."""
    if isinstance(value, str) and not isinstance(value, Markup) and not value.isascii():
        return _RUN.sub("\u2068\\g<0>\u2069", value)
    return value


_TEMPLATES = Environment(
    loader=PackageLoader("threecard.cli"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_kept_apart,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(
    figure="{:,}".format,
    card_name=card_name,
    printable=printable,
    sentence=lambda text: text[:1].upper() + text[1:],
)
_TEMPLATES.globals.update(verdicts=verdicts)


@contextmanager
def page_at(path: str, inputs: Iterable[str | None] = ()) -> Iterator[Callable[..., None]]:
    """Gives the means to fill in a template. A path that will not do is refused before the work."""
    for each in inputs:
        if each and os.path.exists(each) and os.path.exists(path) and os.path.samefile(each, path):
            raise BadInput(f"--html would overwrite {printable(each)}. Name another file.")
    with nullcontext(sys.stdout.buffer) if path == "-" else saved(path) as file:

        def fill(template: str, **values: object) -> None:
            now = when(datetime.now(UTC).isoformat(), options.chosen_zone())
            pieces = _TEMPLATES.get_template(template).generate(
                values, now=now, version=__version__
            )
            file.writelines(piece.encode(errors="backslashreplace") for piece in pieces)

        yield fill
    if path != "-":
        print(f"Wrote {printable(path)}.", file=sys.stderr)
