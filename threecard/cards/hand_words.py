"""Hands as players speak of them: "ace high", "a trail of 5s", "the joker stands for a king"."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations

from msgspec.structs import replace

from threecard.cards.card import CARDS, JOKER, PLAIN_CARDS, RANKS
from threecard.cards.categories import TOP_VALUE, Category
from threecard.cards.dealer_pays import RULES as EVERY_CATEGORY
from threecard.cards.ranking import Strength, judge_for
from threecard.cards.rules import Rules
from threecard.cards.spellings import RANK_NAMES, SUIT_NAMES
from threecard.text import listed

_TEEN_PATTI = {
    "three of a kind": "trail",
    "straight flush": "pure sequence",
    "straight": "sequence",
    "flush": "colour",
}
_BRAG = {"three of a kind": "prial", "straight flush": "running flush", "straight": "run"}
_OWN_NAMES = {"teen-patti": _TEEN_PATTI, "muflis": _TEEN_PATTI, "ak47": _TEEN_PATTI, "brag": _BRAG}
_RUNS = (Category.STRAIGHT, Category.STRAIGHT_FLUSH)
_SUITED = (Category.FLUSH, Category.STRAIGHT_FLUSH)


def _rank_name(rank: str) -> str:
    return rank if rank.isdigit() else RANK_NAMES[rank].lower()


def _a_rank(rank: str) -> str:
    return f"{'an' if rank in ('8', 'A') else 'a'} {_rank_name(rank)}"


def card_name(text: str) -> str:
    if text == JOKER:
        return "a joker"
    card = CARDS[text]
    return f"the {_rank_name(card.rank)} of {SUIT_NAMES[card.suit].lower()}s"


class HandWords:
    """The words are those of the rules' game, else of `play`, else poker's."""

    def __init__(self, rules: Rules, play: str | None = None) -> None:
        self._rules, self._judge = rules, judge_for(rules)
        self._own_names = _OWN_NAMES.get(rules.name) or _OWN_NAMES.get(play or "", {})

    def strength(self, hand: Sequence[str]) -> Strength:
        return self._judge.strength(hand)

    def name_of(self, category: str) -> str:
        return self._own_names.get(category, category)

    def ranking(self) -> Iterator[str]:
        """The rules, spelled out: any rules may bear any name, even a preset's."""
        rules, straight = self._rules, self.name_of("straight")
        order = reversed(rules.categories) if rules.lowest_wins else rules.categories
        yield "lowest wins: " * bool(rules.lowest_wins) + " > ".join(map(self.name_of, order))
        if rules.ranks != RANKS:
            yield f"ranks, lowest first: {' '.join(rules.ranks)}"
        if (place := rules.ace_low_straight) != "none":
            yield f"{self._ace_low} is the {place}{' highest' * (place == 'second')} {straight}"
        if rules.top_triple:
            triple = self.name_of("three of a kind")
            yield f"three {_rank_name(rules.top_triple)}s are the highest {triple}"
        if rules.wild:
            yield f"wild: {' '.join(rules.wild)}"

    @property
    def _ace_low(self) -> str:
        return "-".join((self._rules.ranks[-1], *self._rules.ranks[:2]))

    def phrase(self, hand: Sequence[str]) -> str:
        strength = self.strength(hand)
        name, top = self.name_of(strength.label), strength.tiebreak[0]
        if strength.category in _RUNS:
            return f"a {name} ({strength.phrase.partition('(')[2]}"
        rank = str(self._rules.top_triple) if top > TOP_VALUE else self._judge.rank_of(top)
        if strength.category == Category.HIGH_CARD:
            return f"{_rank_name(rank)} high"
        if strength.category == Category.FLUSH:
            return f"{_a_rank(rank)}-high {name}"
        many = f"{_rank_name(rank)}s"
        return f"three {many}" if name == "three of a kind" else f"a {name} of {many}"

    def owned(self, owner: str, hand: Sequence[str]) -> str:
        """`Ann's pair of 5s`."""
        return f"{owner}'s {self.phrase(hand).removeprefix('a ').removeprefix('an ')}"

    def described(self, hand: Sequence[str]) -> str:
        """The phrase, and whatever about it cannot be seen from the cards."""
        return "; ".join([self.phrase(hand), *self.notes(hand)])

    def notes(self, hand: Sequence[str]) -> Iterator[str]:
        rules, strength = self._rules, self.strength(hand)
        three = next(each for each in combinations(hand, 3) if self.strength(each) == strength)
        if len(hand) > 3:
            yield f"{' '.join(three)} count"
        wilds = tuple(card for card in three if card == JOKER or CARDS[card].rank in rules.wild)
        for wild, card in zip(wilds, _stand_ins(rules, three, wilds), strict=True):
            if card == wild:
                continue
            meant = card_name(card) if strength.category in _SUITED else _a_rank(CARDS[card].rank)
            yield f"{'a joker' if wild == JOKER else f'the wild {wild}'} stands for {meant}"
        if strength.category == Category.HIGH_CARD and not wilds:
            elsewhere = judge_for(EVERY_CATEGORY).strength(three).label
            if elsewhere not in rules.categories:
                yield f"these rules have no {self.name_of(elsewhere)}"

    def why(self, hands: Sequence[tuple[str, Sequence[str]]]) -> str:
        """Why the best of two or more hands wins. Each comes with its owner."""
        ranked = sorted(hands, key=lambda each: self.strength(each[1]), reverse=True)
        (winner, best), (rival, second) = ranked[:2]
        ours, theirs, phrase = self.strength(best), self.strength(second), self.phrase(best)
        if ours == theirs:
            equal = [owner for owner, hand in hands if self.strength(hand) == ours]
            have = f"{listed(equal)} {'both' if len(equal) == 2 else 'all'} have {phrase}"
            return f"{have}, equal in every rank; suits never break a tie"
        if phrase != self.phrase(second):
            verb = "beat" if phrase.startswith("three ") else "beats"
            beats = f"{self.owned(winner, best)} {verb} {self.owned(rival, second)}"
            return beats + self._surprise(ours, theirs)
        places = zip(ours.category.deciders, ours.tiebreak[1:], theirs.tiebreak[1:], strict=True)
        decider, *values = next(place for place in places if place[1] != place[2])
        won, lost = map(self._judge.rank_of, values)
        return (
            f"{winner} and {rival} both have {phrase}; {winner}'s {decider}, {_a_rank(won)}, "
            f"beats {rival}'s {_rank_name(lost)}{self._surprise(ours, theirs)}"
        )

    def _surprise(self, ours: Strength, theirs: Strength) -> str:
        """The rule by which a hand that looks lower wins, or one that looks higher loses."""
        rules, is_alike = self._rules, ours.category == theirs.category
        if rules.lowest_wins:
            return ", as the lowest hand wins"
        if is_alike and ours.tiebreak[0] > TOP_VALUE:
            return f", as these rules put three {_rank_name(str(rules.top_triple))}s highest"
        ace_low = self._ace_low
        if is_alike and ours.category in _RUNS and f"({ace_low})" in ours.phrase + theirs.phrase:
            return f", as these rules put {ace_low} {rules.ace_low_straight}"
        return ""


@lru_cache(maxsize=4096)
def _stand_ins(rules: Rules, three: tuple[str, ...], wilds: tuple[str, ...]) -> tuple[str, ...]:
    """Cards in place of the wild ones, with which the hand is as strong as the judge found it."""
    if not wilds:
        return ()
    strength, tame = judge_for(rules).strength(three), judge_for(replace(rules, wild=()))
    if JOKER not in three and len(set(three)) == 3 and tame.strength(three) == strength:
        return wilds
    naturals = [card for card in three if card not in wilds]
    others = (card for card in PLAIN_CARDS if card not in naturals)
    choices = combinations(others, len(wilds))
    return next(each for each in choices if tame.strength((*naturals, *each)) == strength)[::-1]
