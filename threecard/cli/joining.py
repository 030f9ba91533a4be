"""`threecard join`: showing a table as it is played, and keeping the receipt and any evidence."""

import json
import sys
from itertools import count
from pathlib import Path
from typing import Any

from threecard.cards.rules_file import load_rules
from threecard.cli import render
from threecard.cli.output import say, say_file, say_json
from threecard.client.api import Client
from threecard.client.player import Player
from threecard.errors import BadInput, CheckFailed, Unavailable
from threecard.game.views import StoredGame
from threecard.text import printable


def play(
    url: str,
    game_id: int | None,
    name: str,
    key: str | None,
    receipt: str | None,
    settings: dict[str, Any],
    as_json: bool,
) -> None:
    if "rules" in settings:
        settings["rules"] = load_rules(settings["rules"])
    if receipt is not None and (
        receipt == "-" or Path(receipt).is_dir() or not Path(receipt).parent.is_dir()
    ):
        raise BadInput(
            f"The receipt cannot be saved as {printable(receipt)}. "
            "Name a file in a folder that exists."
        )

    def tell(*lines: str) -> None:
        for line in lines:
            print(line, file=sys.stderr if as_json else sys.stdout, flush=True)

    with Client(url) as client:
        player = Player(client, name, key=key)
        player.sit(game_id, **settings)
        path = Path(receipt) if receipt else _unused_name(player)
        tell(
            f"You have seat {player.seat} at table {player.game_id}. Others join with:",
            f"  threecard join {client.url} {player.game_id} --name NAME",
            f"Pinned the server's key: {printable(str(player.key))}",
        )
        game: StoredGame | None = None
        try:
            for latest in player.play():
                # Saved before the next move, so no reveal is sent without its receipt on disk.
                say_file(player.receipt, str(path))
                if game is None:
                    tell(next(render.game_heading(latest)))
                if latest.names != (game.names if game else []) and latest.step != "seat":
                    tell(*list(render.game_heading(latest))[1:])
                tell(*render.game_lines(latest, first_round=len(game.rounds) + 1 if game else 1))
                if game is None and latest.step == "seat":
                    tell("Waiting for the other seats to be taken.")
                game = latest
        except CheckFailed as error:
            error.add_note(_keep_evidence(player, path, error))
            raise
        except Unavailable as error:
            if path.exists():
                error.add_note(f"The last verified receipt is {printable(str(path))}.")
            raise
    assert game is not None
    if as_json:
        say_json(game)
    else:
        say(*render.ending_lines(game))
    tell(
        "Verified: every commitment, the shuffle, each card, the results and the signed log.",
        f"The receipt is {printable(str(path))}. Check it again with:",
        f"  threecard verify {printable(str(path))} --key {printable(str(player.key))}",
    )


def _unused_name(player: Player) -> Path:
    stem = f"receipt-{player.game_id}-{player.seat}"
    names = (Path(f"{stem}{f'-{n}' if n > 1 else ''}.jsonl") for n in count(1))
    return next(name for name in names if not name.exists())


def _keep_evidence(player: Player, receipt: Path, error: CheckFailed) -> str:
    kept = [receipt] if player.receipt else []
    if player.disputed:
        kept.append(receipt.with_name(f"{receipt.stem}.disputed.jsonl"))
        say_file(player.disputed, str(kept[-1]))
    account = {
        "problem": str(error),
        "key": player.key,
        "game": player.game_id,
        "seat": player.seat,
        "seeds": player.seeds,
    }
    kept.append(receipt.with_name(f"{receipt.stem}.evidence.json"))
    say_file(json.dumps(account, indent=2).encode() + b"\n", str(kept[-1]))
    return f"The evidence is kept in {printable(', '.join(map(str, kept)))}."
