"""Anyone can make an honest log's files fail. Only what the house signed is proof against it."""

import pytest

from tests.support.forger import Key, as_file, honest_log, lines_of
from threecard import verify


def binds(file, checkpoint=None):
    verdict = verify(file, checkpoint=checkpoint, key=honest_log().key.verifier)
    [note] = [each for each in verdict.caveats if "proof against" in each]
    return {each.problem for each in verdict.findings}, note.startswith("This is proof")


@pytest.fixture
def forged():
    log = honest_log()
    log.change(5, 4, card=log.event(5, 3).data["card"])
    return log


def test_what_the_house_signed_binds_it(log, forged):
    assert binds(forged.receipt(5)) == ({"wrong-card"}, True)
    assert binds(forged.export(), forged.checkpoint()) == ({"wrong-card"}, True)
    both = [log.checkpoint(), forged.checkpoint()]
    assert binds(log.export(), both) == ({"checkpoint-mismatch"}, True)


def test_an_export_that_no_checkpoint_covers_binds_no_one(log, forged):
    assert binds(forged.export(), log.checkpoint(17)) == ({"wrong-card"}, False)
    assert binds(forged.export(), log.checkpoint())[1] is False


def test_another_signers_receipt_binds_no_one(forged):
    forged.key = Key(forged.origin, b"another")
    assert binds(forged.receipt(5)) == ({"wrong-card", "bad-signature"}, False)


def test_a_break_in_the_numbering_cannot_hide_an_edit(log, forged):
    lines = lines_of(log.receipt(5))
    lines[2]["seq"], lines[4]["data"] = 3, forged.event(5, 4).data
    assert binds(as_file(lines)) == ({"event-numbering", "wrong-card"}, False)


def test_events_that_no_signed_leaf_covers_bind_no_one(log, forged):
    *body, end = lines_of(log.export())
    swapped = [*lines_of(forged.export())[:-2], body[-1], end]
    assert binds(as_file(swapped), log.checkpoint()) == ({"wrong-card", "leaf-mismatch"}, False)
    forged.add_game(forged.of(5))
    added = [*body, *(each for each in forged.body() if each["game"] == 6 and "data" in each), end]
    assert binds(as_file(added), log.checkpoint()) == ({"wrong-card", "leaf-missing"}, False)


def test_nothing_is_said_of_a_sound_file_an_old_one_or_without_a_key(log, forged):
    later = honest_log()
    later.add_game(later.of(3))
    for verdict in (
        verify(log.receipt(5), key=log.key.verifier),
        verify(log.export(), checkpoint=later.checkpoint(), key=log.key.verifier),
        verify(forged.receipt(5)),
    ):
        assert "proof against" not in str(verdict.caveats)
