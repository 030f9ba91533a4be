from typing import Any

NewGames = Any
