"""A round's stored report. Its every character is fixed by the log format."""

from collections.abc import Sequence

from threecard.games.events import HOUSE
from threecard.games.game import Hands
from threecard.games.table.events import CardDealt
from threecard.games.table.showdown import Outcome, ShowdownRound, Strengths


def report(
    played: ShowdownRound,
    dealt: Sequence[CardDealt],
    hands: Hands,
    strengths: Strengths,
    outcome: Outcome,
) -> str:
    lines = [
        f"{'D' if each.player == HOUSE else f'P{each.player}'} <- {each.card}" for each in dealt
    ]
    for seat in (*played.players, *[HOUSE] * played.HAS_DEALER):
        owner = "Dealer" if seat == HOUSE else f"Player {seat}"
        lines.append(f"{owner}: {' '.join(hands[seat])} ({strengths[seat].label})")
    for step in played.steps:
        lines.append(f"P{step.player} {step.action}" + (f" {step.cost}" if step.cost else ""))
    for number, pot in enumerate(outcome.pots, 1):
        shares = ", ".join(f"P{seat} takes {chips}" for seat, chips in pot.paid.items())
        lines.append(f"Pot {number}: {pot.chips} ({shares})")
    if outcome.gains:
        lines.append("Chips: " + ", ".join(f"P{seat} {n:+}" for seat, n in outcome.gains.items()))
    lines.append(f"Result: {played.result_words(outcome.winners)}")
    return "\n".join(lines)
