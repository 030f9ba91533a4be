"""Packing the page's modules into one script, and its verifier into one file."""

import posixpath
import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

PAGE = Path(__file__).parents[1] / "page"

_IMPORT = re.compile(r'^import (?:\* as (\w+)|(\{[^}]*\})) from "(\..+?)";$', re.M)
_EXPORT = re.compile(r"^export ((?:async )?(?:function\*?|class|const) (\w+))", re.M)
# Any other form of these would not work once packed, and the tags would end the script early.
_UNPACKABLE = re.compile(r"^(?:import|export)\b|\bimport[(.]|</script|<!--", re.M | re.I)
_STYLESHEET = re.compile(r' *<link rel="stylesheet" href="(.+?)">\n')
_SCRIPT = re.compile(r'<script type="module" src="(.+?)"></script>')


def _source(path: str) -> str:
    return (PAGE / path).read_text(encoding="utf-8")


def packed_script(entry: str) -> str:
    return "\nconst modules = {};\n" + "".join(_packed(entry, set()))


def _packed(path: str, done: set[str]) -> list[str]:
    """A module in a block of its own, after those that it needs. It stays as readable as it was."""
    if path in done:
        return []
    done.add(path)
    blocks: list[str] = []

    def bound(statement: re.Match[str]) -> str:
        whole, names, relative = statement.groups()
        needed = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
        blocks.extend(_packed(needed, done))
        return f'const {whole or names.replace(" as ", ": ")} = modules["{needed}"];'

    text = _IMPORT.sub(bound, _source(path))
    exports = ", ".join(name for _, name in _EXPORT.findall(text))
    text = _EXPORT.sub(r"\1", text)
    if found := _UNPACKABLE.search(text):
        raise ValueError(f"{path} cannot be packed into one file: it has {found[0]!r}.")
    return [*blocks, f'\n{{ // {path}\n{text}modules["{path}"] = {{ {exports} }};\n}}\n']


@cache
def verifier_page() -> bytes:
    """verify.html, with the modules and styles that it names packed into it."""
    html = _source("verify.html")
    style = "\n" + "\n".join(map(_source, _STYLESHEET.findall(html)))
    head, entry, tail = _SCRIPT.split(_STYLESHEET.sub("", html))
    script = packed_script(entry)
    icon = b64encode(_source("icon.svg").encode()).decode()
    head = head.replace('href="icon.svg"', f'href="data:image/svg+xml;base64,{icon}"')
    # The file may be hosted anywhere, so it brings its own ban on reaching the network.
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return (
        f'{head}<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<style>{style}</style>\n<script type="module">{script}</script>{tail}'
    ).encode()


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
