"""The page's narrator says what Python's does, of every recorded game and of random tables."""

import re
from itertools import groupby

import pytest

from tests.support.forger import canonical, lines_of
from tests.support.needs import ROOT
from tests.support.plays import log_of
from tests.support.random_play import PLAYS, random_table
from tests.support.second_opinion import second_opinion
from threecard import project
from threecard.cards.hand_words import HandWords
from threecard.games.narration import results
from threecard.games.narration.events import moments_of
from threecard.ledger.files import event_row, read_line

FIXTURES = sorted(
    path for kind in ("games", "plays") for path in (ROOT / "tests/fixtures" / kind).iterdir()
)

_TELL = """async (results, games) => {
    const { Checks } = await import("./static/proof/checks.js");
    const { GameState } = await import("./static/play/state.js");
    const { eventInWords } = await import("./static/narration/events.js");
    const { described, rulesInWords } = await import("./static/narration/hands.js");
    return games.map((lines) => {
        const checks = new Checks(lines[0].game);
        for (const line of lines) "data" in line ? checks.add(line) : checks.addText(line);
        const { account } = checks;
        const whole = new GameState(account);
        const rounds = account.rounds.filter((round) => round.result).map((round) => {
            const state = new GameState(account, round.result.seq);
            const hands = round.players.map((seat) => round.hands.get(seat));
            return {
                rules: rulesInWords(state.rules, state.play),
                hands: hands.map((hand) => hand && described(hand, state.rules, state.play)),
                actions: state.steps.map((step) => results.actionInWords(state, step)),
                payouts: results.payoutsInWords(state),
                reasons: results.reasonsInWords(state),
            };
        });
        return {
            outcome: results.outcomeInWords(whole),
            ending: whole.ending ? results.endingInWords(whole) : "",
            events: lines.filter((it) => "data" in it).map((it) => eventInWords(it, account)),
            rounds,
        };
    });
}"""


def told_by_python(lines):
    game = project(lines)
    name, rounds = results.SeatNames(game.names), []
    for result in game.rounds:
        account = results.RoundAccount(game, result, name)
        words = HandWords(result.rules or game.rules, game.play)
        rounds.append(
            {
                "rules": "; ".join(words.ranking()),
                "hands": [hand and words.described(hand) for hand in account.hands.values()],
                "actions": [results.action_in_words(each, name) for each in result.actions],
                "payouts": list(account.payouts()),
                "reasons": list(account.reasons()),
            }
        )
    rows = [event_row(read_line(canonical(line))) for line in lines if "data" in line]
    by_event = groupby(moments_of(game, rows), key=lambda moment: moment.seq)
    # The page draws the hand that a card joins, so it need not say it.
    events = [re.sub(", and holds .*", ".", next(its).line.sentence) for _, its in by_event]
    said = {"outcome": results.outcome(game), "ending": results.ending(game)}
    return said | {"events": events, "rounds": rounds}


def games_in(export):
    lines = [line for line in lines_of(export) if "data" in line or "text" in line]
    numbers = sorted({line["game"] for line in lines})
    return [[line for line in lines if line["game"] == number] for number in numbers]


@pytest.fixture(scope="module")
def agree(browser, site):
    with second_opinion(browser, site.url) as page:

        def check(games):
            told = page.call("narration/results.js", _TELL, games)
            for lines, by_the_page in zip(games, told, strict=True):
                by_python = told_by_python(lines)
                for ours, theirs in zip(by_the_page["rounds"], by_python["rounds"], strict=True):
                    for part, words in theirs.items():
                        assert ours[part] == words
                for part in ("events", "outcome", "ending"):
                    assert by_the_page[part] == by_python[part]

        yield check


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_both_narrators_agree_on_each_recorded_game(agree, path):
    agree(games_in(path.read_bytes()))


@pytest.mark.parametrize("format", [2, 3])
@pytest.mark.parametrize("play", PLAYS)
def test_both_narrators_agree_at_random_tables_both_sealed_and_disclosed(agree, play, format):
    tables = [random_table(play, number, format) for number in range(1, 9)]
    games = games_in(log_of(*tables).export())
    for lines in games[:]:
        if stops := [at for at, line in enumerate(lines) if line.get("type") == "PlayStopped"]:
            games.append(lines[: stops[0] + 1])
    agree(games)
