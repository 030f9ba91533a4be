"""`join` as a person uses it: at a real terminal, from a pipe, and with neither."""

import json
import os
import pty
import select

import pytest

from tests.client.players import opponents
from tests.support.commands import run
from tests.support.forking import Forked
from tests.support.tables import eventually


class Terminal:
    def __init__(self, join, *arguments):
        self._ours, self._theirs = pty.openpty()
        self.process, self._unread = join(*arguments, terminal=os.ttyname(self._theirs)), b""

    def shows(self, text):
        """All that it shows from where the last call stopped, up to this text."""
        while text.encode() not in self._unread:
            assert select.select([self._ours], [], [], 60)[0], self._unread
            self._unread += os.read(self._ours, 4096)
        before, found, self._unread = self._unread.partition(text.encode())
        return (before + found).decode()

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
        os.close(self._theirs)


@pytest.fixture
def terminal(join):
    opened = []
    yield lambda *arguments: opened.append(Terminal(join, *arguments)) or opened[-1]
    for each in opened:
        each.close()


def actions(result, player=1):
    return [(step.action, step.cost) for step in result.actions if step.player == player]


def test_an_evening_of_teen_patti(server, client, terminal):
    table = client.open_table(play="teen-patti", rounds=9, boot=5, disclose="round").game
    ann = terminal(server.url, table, "--name", "Ann")
    ann.shows("Waiting for more players.")
    ann.type("fold\n")
    ann.shows('"fold" was not asked for just now')
    with opponents(server, table, "Bob\u202e"):
        asked = ann.shows("look, fold, bet (5), raise (10) or show (5)?")
        assert "s left). The pot is 10, and you have 995 chips" in asked and "\u202e" not in asked
        ann.type("check\n")
        ann.shows('"check" is not a choice')
        ann.type("out\nL\n")
        told = ann.shows("fold, bet (10) or raise (20)?")
        ann.type("pack\n")
        ann.shows("Why: no one but Bob")
        assert "Ann 995" in ann.shows("1,005")
        eventually(lambda: client.game(table).seats[0].state == "sitting-out")
        ann.type("back\n")
        ann.shows("Your turn")
        ann.type("\x04")
        ann.shows("so you leave the table")
        ann.shows("Verified")
        assert ann.process.wait(60) == 0
    first, second = client.game(table).rounds
    assert " ".join(first.hands[0]).translate(str.maketrans("SHDC", "♠♥♦♣")) in told
    assert actions(first) == [("boot", 5), ("look", 0), ("fold", 0)]
    assert actions(second) == [("boot", 5), ("leave", 0)]
    assert [seat.bot for seat in client.game(table).seats] == [False, True]


def test_one_who_walks_away_sits_out_until_they_are_back(server, client, terminal):
    table = client.open_table(play="three-card-poker", rounds=2, timeout=4).game
    ann = terminal(server.url, table, "--name", "Ann")
    ann.shows("press Enter for 10 5")
    ann.type("7\n")
    ann.shows("Your turn")
    server.skip(4)
    ann.shows("You missed a deadline, so you sit out.")
    ann.type("back\n")
    ann.shows("press Enter for 7 0")
    ann.type("\n")
    eventually(lambda: client.game(table).seats[0].staked == 7 or client.game(table).ending)
    assert actions(client.game(table).rounds[0]) == [("ante", 7), ("timeout", 0)]


def test_one_who_is_broke_is_asked_whether_to_buy_in(server, client, terminal):
    table = client.open_table(play="three-card-poker", rounds=3, chips=2).game
    ann = terminal(server.url, table, "--name", "Ann")
    ann.shows("Your wager")
    ann.type("buy\n1\n")
    ann.shows("only with fewer than the starting chips")
    ann.shows("Your turn")
    ann.type("fold\n")
    assert "You have 1 chip," in ann.shows("buy or leave?")
    ann.type("buy\n")
    ann.shows("Your wager")
    assert (client.game(table).chips, client.game(table).bought) == ([2], [3])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8"])
def test_answers_are_read_from_a_file_however_it_was_saved(server, client, tmp_path, encoding):
    table = client.open_table(play="three-card-poker", rounds=2).game
    (typed := tmp_path / "typed.txt").write_text("7\r\nfold\r\n", encoding)
    streams = typed, tmp_path / "out", tmp_path / "out"
    assert Forked(["join", server.url, table, "--name", "Ann"], os.environ, streams).wait(60) == 0
    first, second = client.game(table).rounds
    assert (actions(first), actions(second)[0]) == ([("ante", 7), ("fold", 0)], ("ante", 10))


def test_a_pipe_answers_one_question_a_line_and_then_the_bot_takes_over(server, client):
    table = client.open_table(play="three-card-poker", rounds=2, chips=5000).game
    answers = "\ufeff2,600\r\nlots\r\n1,200 30\r\nraise\r\nFOLD\r\n"
    result = run("join", server.url, table, "--name", "Ann", "--json", input=answers)
    first, second = client.game(table).rounds
    assert actions(first) == [("ante", 1200), ("pair-plus", 30), ("fold", 0)]
    assert actions(second)[0] == ("ante", 10) and result.json["status"] == "ended"
    for said in ("from 1 to 2,500", '"lots" is not a wager', "so the bot decides from here on"):
        assert said in result.stderr.replace("2500", "2,500")


def test_with_no_input_the_bot_plays_and_the_log_says_so(server, join):
    table = "--play", "three-card-poker", "--chips", 333
    ann = join(server.url, "--name", "Ann", *table, "--json")
    assert ann.wait(60) == 0
    printed, said = ann.printed()
    assert "no terminal to ask at, so the bot decides" in said
    assert json.loads(printed)["seats"][0]["bot"] and json.loads(printed)["starting_chips"] == 333
