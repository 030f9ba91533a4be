"""Things that a machine may lack. CI sets THREECARD_NO_SKIPS, which makes their lack a failure."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
VECTORS = ROOT / "tests" / "vectors"
FIXTURES = ROOT / "tests" / "fixtures"


def lacking(reason):
    (pytest.fail if os.environ.get("THREECARD_NO_SKIPS") else pytest.skip)(reason)


def require_programs(*names):
    for name in names:
        if not shutil.which(name):
            lacking(f"{name} is not installed")


def outside_vector(name):
    """Another project's test file, from the folder that THREECARD_VECTORS names."""
    path = Path(os.environ.get("THREECARD_VECTORS", "-")) / name
    if not path.is_file():
        pytest.skip(f"THREECARD_VECTORS does not name a folder with {name}")
    return path
