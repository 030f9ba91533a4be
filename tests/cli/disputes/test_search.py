"""Finding a player's games from part of a name."""

import pytest

from threecard import BadInput, House
from threecard.store import game_search

NAMES = [
    *("Ann", "JOANNA", "Zoë", "Νίκος", "ИВАН", "Işık", "İpek", "Straße", "Ｋｅｎ", "प्रिया", "ليلى"),
    *("각하", "100%", "a_b", "back\\slash", "O’Neil", "Mary  Jane"),
]
FOUND = {
    "ann": ["JOANNA", "Ann"],
    "ZOË": ["Zoë"],
    "zoe\u0308": ["Zoë"],
    "zoe": ["Zoë"],
    "ΝΙΚΟΣ": ["Νίκος"],
    "ива": ["ИВАН"],
    "IŞIK": ["Işık"],
    "ipek": ["İpek"],
    "STRASSE": ["Straße"],
    "ken": ["Ｋｅｎ"],
    "रिया": ["प्रिया"],
    "रया": [],
    "ليل": ["ليلى"],
    "각": ["각하"],
    "가": [],
    "%": ["100%"],
    "_": ["a_b"],
    "\\": ["back\\slash"],
    "o'n": ["O’Neil"],
    "y j": ["Mary  Jane"],
    "' OR 1=1 --": [],
}


def numbers(games):
    return [game.game for game in games]


def test_part_of_a_name_is_found_in_any_case_and_script(house):
    for place, name in enumerate(NAMES):
        house.new_game(players=[name, "X"], play="showdown" if place % 2 else None)
    found = {text: [game.names[0] for game in house.games(search=text)] for text in FOUND}
    assert found == FOUND


@pytest.mark.parametrize("many", ["nothing", "games", "names"])
def test_a_search_pages_and_takes_the_other_filters_in_a_store_of_many(house, monkeypatch, many):
    if many == "games":
        monkeypatch.setattr(game_search, "_SEATS_WORTH_A_LOOK", 2)
    if many == "names":
        monkeypatch.setattr(game_search, "_MOST_LOOKUPS", 1)
        monkeypatch.setattr(game_search, "_MOST_HOPS", 2)
        monkeypatch.setattr(game_search, "_FIRST_NAMES", game_search._FIRST_NAMES.limit(2))
    for players in ("Ann anna", "Bob Cy", "Bob anna", "Ann Cy", "Cy Dee", "Hannah Bob"):
        house.new_game(players=players.split())
    house.void(3, by="Floor", reason="Misdeal")

    assert numbers(house.games(search="ANN")) == [6, 4, 3, 1]
    assert numbers(house.games(search="ANN", limit=2)) == [6, 4]
    assert numbers(house.games(search="ANN", before=4)) == [3, 1]
    assert numbers(house.games(search="ANN", before=4, since="2020-01-01")) == [3, 1]
    assert numbers(house.games(search="ANN", until="2020-01-01")) == []
    assert numbers(house.games(search="ANN", player="Bob")) == [6, 3]
    assert numbers(house.games(search="ANN", status="voided")) == [3]
    assert numbers(house.games(search="ANN", play="brag")) == []
    house.new_game(players=["Anne", "Bob"], play="brag")
    assert numbers(house.games(search="ANN", play="brag", since="2020-01-01")) == [7]
    assert numbers(house.games(search="ANN", play="none", limit=1)) == [6]


@pytest.mark.parametrize("text", ["", "  ", "\u200b", "a\0", "x" * 41, 7])
def test_a_search_for_nothing_or_for_no_possible_name_is_refused(tmp_path, text):
    with House(tmp_path / "store.db") as house, pytest.raises(BadInput, match="search"):
        house.games(search=text)


def test_near_names_are_offered_only_for_a_name_that_never_played(house):
    house.new_game(players=["Priya", "Priyanka", "Bob"])
    assert house.near_names("priya") == ["Priya", "Priyanka"]
    assert house.near_names("Pryia")[0] == "Priya"
    assert house.near_names("Priya") == house.near_names("Zed") == []
