"""Commands about rules and shuffles. They need no store."""

import sys
from collections.abc import Iterator
from itertools import islice

import click
from click.core import ParameterSource

from threecard.cli import options, output
from threecard.errors import BadInput

_WORDS_IN_A_BLOCK = 16


@click.command()
@click.argument("hands", metavar="HAND...", nargs=-1, required=True)
@options.rules_option
@options.decks_option
@click.option("--jokers", default=8, help="The most jokers that a hand may hold. Default: any.")
@options.json_option
def rank(hands: tuple[str, ...], rules: str, decks: int, jokers: int, as_json: bool) -> None:
    """Judge hands, and say why the best one wins.

    Each hand is judged alone, so two hands may share a card.

    \b
    Example:
      threecard rank "5H 5S KD" "5C 5D QH"
    """
    from threecard.cards.card import check_supply
    from threecard.cards.limits import check_pack
    from threecard.cards.ranking import judge_for, read_hand
    from threecard.cards.rules_file import load_rules
    from threecard.cards.showdown import best_seats, explain, result_words

    check_pack(decks, jokers)
    judge, cards = judge_for(load_rules(rules)), []
    for number, hand in enumerate(hands, 1):
        try:
            cards.append(read_hand(hand))
            check_supply(cards[-1], decks, jokers)
        except BadInput as error:
            hint = ' Put each hand in quotes: "5H 5S KD".' if len(hand) <= 3 else ""
            raise BadInput(f"Hand {number}: {error}{hint}") from None
    strengths = list(map(judge.strength, cards))
    winners = best_seats(strengths)
    why = explain(strengths, judge) if len(hands) > 1 else f"it is {strengths[0].phrase}"
    if as_json:
        categories = [strength.label for strength in strengths]
        output.say_json({"hands": cards, "categories": categories, "winners": winners, "why": why})
        return
    for seat, strength in enumerate(strengths, 1):
        output.say(f"Player {seat}: {' '.join(cards[seat - 1])} ({strength.label})")
    output.say(
        f"Result: {result_words(winners, len(hands))}\nWhy: {why}"
        if len(hands) > 1
        else f"{why[0].upper()}{why[1:]}."
    )


@click.command()
@click.option("--hand", metavar="CARDS", help="Also give this hand's chances against one opponent.")
@click.option(
    "--play",
    type=click.Choice(["three-card-poker"]),
    help="Give this game's house edges and best strategy.",
)
@options.rules_option
@options.decks_option
@options.jokers_option
@options.json_option
def odds(
    hand: str | None, play: str | None, rules: str, decks: int, jokers: int, as_json: bool
) -> None:
    """Count the three-card hands of each category, exactly.

    \b
    Example:
      threecard odds --rules three-card-poker --hand "QS 6D 4C"
      threecard odds --play three-card-poker
    """
    from threecard.cards.odds import category_counts, matchups
    from threecard.cards.rules_file import load_rules

    if play is not None:
        given = click.get_current_context().get_parameter_source("rules")
        has_other_rules = given != ParameterSource.DEFAULT and load_rules(rules) != load_rules(play)
        if has_other_rules or (hand, decks, jokers) != (None, 1, 0):
            raise BadInput(
                f"{play} has its own rules, one deck and no jokers, and takes no --hand."
            )
        _say_dealer_odds(as_json)
        return
    loaded = load_rules(rules)
    counts = category_counts(loaded, decks=decks, jokers=jokers)
    against = {} if hand is None else matchups(hand, loaded, decks=decks, jokers=jokers)._asdict()
    if as_json:
        chances = against and {"opponent_hands": sum(against.values()), **against}
        output.say_json({"hands": sum(counts.values()), "counts": counts, **chances})
        return

    def say_shares(headings: list[str], parts: dict[str, int]) -> None:
        total = sum(parts.values())
        rows = [(name, n, f"{n / total:.3%}") for name, n in (*parts.items(), ("all", total))]
        output.say_table([*headings, "chance"], rows)

    say_shares(["category", "hands"], counts)
    if against:
        output.say("")
        say_shares(["against one opponent", "hands"], against)


def _say_dealer_odds(as_json: bool) -> None:
    from threecard.cards.dealer_odds import dealer_odds
    from threecard.cards.dealer_pays import RULES
    from threecard.cards.ranking import judge_for

    found = dealer_odds()
    weakest = "-".join(map(judge_for(RULES).rank_of, found.weakest_played.tiebreak))
    if as_json:
        edges = {"ante_play": found.ante_play._asdict(), "pair_plus": found.pair_plus._asdict()}
        output.say_json({**edges, "weakest_to_play": weakest})
        return
    wagers = {"ante and play": found.ante_play, "Pair Plus": found.pair_plus}
    output.say_table(
        ["wager", "chips lost", "in deals", "house edge"],
        [(name, lost, of, f"{lost / of:.2%}") for name, (lost, of) in wagers.items()],
    )
    output.say("", f"Best strategy: play {weakest} or better, and fold the rest.")
    output.say("Each deal has an ante, or a Pair Plus, of one chip.")


@click.command()
@click.argument("name", metavar="[PRESET|FILE]", type=options.FILE, required=False)
@options.json_option
def rules(name: str | None, as_json: bool) -> None:
    """List the presets, or print one as a rules file to edit.

    \b
    Example:
      threecard rules brag > mine.toml
    """
    from threecard.cards.rules import PRESETS
    from threecard.cards.rules_file import as_toml, load_rules

    if as_json:
        output.say_json(list(PRESETS.values()) if name is None else load_rules(name))
    elif name is not None:
        output.say_file(as_toml(load_rules(name)).encode(), None)
    else:
        output.say_table(
            ["preset", "A-2-3", "top triple", "winner", "categories, strongest first"],
            [
                (
                    each.name,
                    each.ace_low_straight,
                    each.top_triple or "-",
                    "lowest" if each.lowest_wins else "highest",
                    ", ".join(each.categories),
                )
                for each in PRESETS.values()
            ],
        )


@click.command()
@click.option("--count", type=click.IntRange(0), metavar="N", help="Stop after N shuffles.")
@click.option("--raw", is_flag=True, help="Write the generator's bytes instead of cards.")
@click.option(
    "--bytes", "size", type=click.IntRange(0), metavar="N", help="As --raw, and stop after N bytes."
)
@click.option("--with-seeds", is_flag=True, help="Begin each line with the shuffle's seed.")
@options.decks_option
@options.jokers_option
def shuffles(
    count: int | None, raw: bool, size: int | None, with_seeds: bool, decks: int, jokers: int
) -> None:
    """Stream shuffles, or the generator's raw bytes, for a test lab.

    Each line is a whole deck, top first, shuffled as a game's is by a new secret
    seed. Raw output is the 32-byte blocks that such shuffles draw on. Nothing is
    stored. Without --count or --bytes, it goes on until its reader leaves.

    \b
    Example:
      threecard shuffles --count 1000 > shuffles.txt
      threecard shuffles --raw | head -c 1000000 > random.bin
    """
    from threecard.cards.card import fresh_deck
    from threecard.cards.limits import check_pack
    from threecard.cards.shuffles import random_blocks, secret_seed, secret_shuffle

    check_pack(decks, jokers)
    fresh = fresh_deck(decks, jokers)
    raw = raw or size is not None
    if raw and (count is not None or with_seeds):
        raise BadInput("--count and --with-seeds are for shuffles. For raw bytes, give --bytes N.")
    if raw and sys.stdout.isatty():
        raise BadInput("Raw bytes would garble the terminal. Send them to a file or a pipe.")

    def line(seed: str) -> bytes:
        cards = secret_shuffle(fresh, [seed], len(fresh))
        return f"{' '.join([seed, *cards] if with_seeds else cards)}\n".encode()

    def blocks(seed: str) -> bytes:
        return b"".join(islice(random_blocks([seed]), -(-len(fresh) // _WORDS_IN_A_BLOCK)))

    seeds = iter(secret_seed, None)
    if count is not None:
        seeds = (secret_seed() for _ in range(count))
    pieces = map(blocks if raw else line, seeds)
    with output.until_the_reader_leaves():
        sys.stdout.buffer.writelines(pieces if size is None else _cut(pieces, size))


def _cut(pieces: Iterator[bytes], size: int) -> Iterator[bytes]:
    while size > 0:
        piece = next(pieces)
        yield piece[:size]
        size -= len(piece)
