"""Packing the page's modules into one script."""

import posixpath
import re
from pathlib import Path

PAGE = Path(__file__).parents[1] / "page"

_IMPORT = re.compile(r'^import (?:\* as (\w+)|(\{[^}]*\})) from "(\..+?)";$', re.M)
_EXPORT = re.compile(r"^export ((?:async )?(?:function\*?|class|const) (\w+))", re.M)
# Any other form of these would not work once packed, and the tags would end the script early.
_UNPACKABLE = re.compile(r"^(?:import|export)\b|\bimport[(.]|</script|<!--", re.M | re.I)


def source(path: str) -> str:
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

    text = _IMPORT.sub(bound, source(path))
    exports = ", ".join(name for _, name in _EXPORT.findall(text))
    text = _EXPORT.sub(r"\1", text)
    if found := _UNPACKABLE.search(text):
        raise ValueError(f"{path} cannot be packed into one file: it has {found[0]!r}.")
    return [*blocks, f'\n{{ // {path}\n{text}modules["{path}"] = {{ {exports} }};\n}}\n']
