"""An honest log of tables, and forgeries of its game 1. Each gives the finding that is due."""

from functools import cache

from tests.support.plays import MemoryTable, hex_of, key_of, log_of, move_signature, name_hash
from threecard import load_rules
from threecard.games import commands

SIDESHOW = "1 look, 1 bet, 3 look, 2 look, 2 raise, 3 sideshow, 2 accept, 1 show"
NAMES = ["Ann", "Bob", "Cy"]


def teen_patti(id, format):
    table = MemoryTable("teen-patti", *NAMES, id=id, rounds=2, format=format, disclose="round")
    table.deal()
    table.run(SIDESHOW)
    table.deal()
    table.run("2 bet, 3 fold, 1 leave")
    table.ask(commands.VoidGame(by="Floor", reason="A dispute"))
    return table


@cache
def _honest(format):
    against_dealer = MemoryTable("three-card-poker", "Ann", "bob", id=2, rounds=1, format=format)
    against_dealer.seats[0].commit(ante=10, pair_plus=5)
    against_dealer.run("2 commit, 1 reveal, 2 reveal, 1 play, 2 fold")
    return [teen_patti(1, format).events, against_dealer.events, teen_patti(3, format).events]


def honest(games=3, format=2):
    """A voided table of Teen Patti, one against the dealer, and another like the first."""
    log = log_of()
    for events in _honest(format)[:games]:
        log.add_game(events)
    return log


def seq_of(log, kind, game=1, **data):
    events = enumerate(log.of(game), 1)
    return next(n for n, it in events if it.type == kind and data.items() <= it.data.items())


def cut_after(log, seq, game=1):
    """Leave no later move to give the forgery away: the table is open after this append."""
    events = log.of(game)
    end = next(n for n, event in enumerate(events, 1) if n >= seq and event.ends_append)
    log.replace_game(game, events[:end])


def sign_again(log, seq, name=None, /, **changes):
    """As a seat really would have, but for these changes to what it signs."""
    event = log.event(1, seq)
    key = key_of(name or NAMES[event.data["player"] - 1])
    signed = {"origin": log.origin, "game": 1, "kind": event.type, "data": event.data} | changes
    event.data["signature"] = move_signature(key, **signed)


def hash_of(log, seq):
    return next(line["hash"] for line in log.body() if "data" in line and line["seq"] == seq)


def signed_seqs(log, game=1):
    return [seq for seq, event in enumerate(log.of(game), 1) if "signature" in event.data]


def a_bet_made_a_fold(log):
    log.change(1, seq := seq_of(log, "PlayerActed", action="bet"), action="fold", cost=0)
    return "forged-move", seq


def a_leaving_invented(log):
    seq = seq_of(log, "PlayerActed", action="bet")
    log.insert_after(1, seq, "PlayerLeft", player=3, round=1)
    return "forged-move", seq + 1


def a_look_dropped(log):
    log.remove(1, seq := seq_of(log, "PlayerActed", player=3, action="look"))
    return "illegal-event", seq


def two_looks_reordered(log):
    seq = seq_of(log, "PlayerActed", player=3, action="look")
    log.swap(1, seq, seq + 1)
    return "illegal-event", seq


def a_joining_from_another_game(log):
    log.event(1, 3).data = honest().event(3, 3).data
    return "forged-move", 3


def a_look_moved_to_another_seat(log):
    log.change(1, seq := seq_of(log, "PlayerActed", player=3, action="look"), player=2)
    return "forged-move", seq


def a_look_moved_to_another_round(log):
    look = log.event(1, seq_of(log, "PlayerActed", player=1, action="look")).data
    seq = seq_of(log, "PlayerActed", round=2)
    log.insert_after(1, seq, "PlayerActed", **look | {"round": 2})
    return "forged-move", seq + 1


def a_leaving_held_back(log):
    """Bob signed it in his turn. It was refused, so he raised, having seen no more."""
    seq = seq_of(log, "PlayerActed", action="raise")
    seen = log.event(1, seq).data["seen"]
    log.insert_after(1, seq, "PlayerLeft", player=2, round=1, seen=seen)
    sign_again(log, seq + 1)
    return "illegal-event", seq + 1


def a_bet_signed_before_its_turn(log):
    seq = seq_of(log, "PlayerActed", round=2, action="fold")
    log.change(1, seq, seen=hash_of(log, seq - 2))
    sign_again(log, seq)
    return "illegal-event", seq


def a_reveal_signed_before_every_commitment(log):
    seq = seq_of(log, "SeedRevealed")
    log.change(1, seq, seen=hash_of(log, seq_of(log, "RoundStarted") - 1))
    sign_again(log, seq)
    return "illegal-event", seq


def a_key_that_anyone_can_sign_for(log):
    """With the neutral point as the key and as R, and S = 0, the equation holds for any move."""
    log.change(1, 3, key="01" + "00" * 31, signature="01" + "00" * 63)
    return "forged-move", 3


def one_key_in_two_seats(log):
    log.change(1, 4, key=log.event(1, 3).data["key"])
    sign_again(log, 4, "Ann")
    return "illegal-event", 4


def a_timeout_for_a_seat_that_was_not_awaited(log):
    seq = seq_of(log, "PlayerActed", action="bet")
    log.insert_after(1, seq, "DeadlineMissed", round=1, waiting_for=[3])
    return "illegal-event", seq + 1


def a_pot_mispaid(log):
    seq = seq_of(log, "RoundScored")
    first, second, third = log.event(1, seq).data["gains"]
    log.change(1, seq, gains=[first + 1, second - 1, third])
    return "wrong-result", seq


def a_pot_misreported(log):
    report = log.event(1, seq := seq_of(log, "RoundScored")).data["report"]
    log.change(1, seq, report=report.replace("Pot 1: ", "Pot 1: 1"))
    return "wrong-report", seq


def other_final_chips(log):
    log.change(1, seq := seq_of(log, "GameEnded"), chips=[1000, 1000, 1000])
    return "wrong-result", seq


def another_seed_for_the_house(log):
    log.change(1, seq := seq_of(log, "DeckShuffled"), seed=hex_of("a better deck"))
    return "illegal-event", seq


def a_name_swapped(log):
    log.event(1, 3).texts = log.event(1, 4).texts
    return "wrong-text", 3


def a_name_swapped_with_its_hash(log):
    [kept] = log.event(1, 3).texts
    kept["text"] = "Eve"
    log.change(1, 3, name=name_hash(kept["salt"], "Eve"))
    return "forged-move", 3


def a_void_s_reason_changed(log):
    log.event(1, seq := seq_of(log, "GameVoided")).texts[1]["text"] = "Ann cheated"
    return "wrong-text", seq


def a_sideshow_misreported(log):
    """A house that lies, plays on by its lie, and then discloses its true seed."""
    table = MemoryTable("teen-patti", *NAMES, rounds=2, format=2)
    table.deal()
    table.run(SIDESHOW.removesuffix(", 1 show"))
    seq, [settled] = len(table.events), table.data_of("SideshowSettled")
    log.replace_game(1, table.events)
    log.change(1, seq, loser=5 - settled["loser"])
    log.insert_after(1, seq, "DeadlineMissed", round=1, waiting_for=[1])
    log.end_append(1, seq + 1, False)
    log.insert_after(1, seq + 1, "DeckShuffled", algorithm="sha256-v1", seed=table.house_seed(1))
    log.end_append(1, seq + 2)
    return "wrong-result", seq


@cache
def _evening():
    table = MemoryTable("teen-patti", *NAMES)
    table.deal()
    table.run("1 bet, 2 fold, 3 show, 2 buy, 3 sit-out, 3 leave, 3 return")
    table.ask(commands.Pause())
    table.ask(commands.Resume())
    table.ask(commands.ChangeRules(rules=load_rules("muflis")))
    table.deal()
    table.run("2 bet, 3 fold, 1 fold")
    table.ask(commands.Remove(player=3))
    table.end()
    return table.events


def evening(log):
    """Make game 1 a table of two sealed rounds, with every event that is new in format 3."""
    log.replace_game(1, _evening())
    return log


def at(log, kind, **data):
    """The number of such an event of the evening, which is cut short after its append."""
    cut_after(evening(log), seq := seq_of(log, kind, **data))
    return seq


def a_false_hand_shown(log):
    """It ranks as the true one does, so the payouts hold until the deck is disclosed."""
    seq = seq_of(evening(log), "HandShown")
    cut_after(log, seq)
    log.event(1, seq).data["cards"].reverse()
    log.insert_after(1, len(log.of(1)), "CloseRequested")
    ending = [it for it in _evening() if it.type != "PlayerRemoved"]
    first = next(n for n, it in enumerate(ending) if it.type == "PlayStopped")
    log.end_append(1, len(log.of(1)), False)
    log.replace_game(1, [*log.of(1), *ending[first : first + 12]])
    return "wrong-result", seq


def a_shown_hand_with_a_card_twice(log):
    seq = at(log, "HandShown")
    log.change(1, seq + 1, cards=log.event(1, seq).data["cards"])
    return "illegal-event", seq + 1


def a_folded_hand_shown(log):
    log.change(1, seq := at(log, "HandShown"), player=2)
    return "illegal-event", seq


def a_sealed_pot_mispaid(log):
    seq = at(log, "RoundSettled")
    first, second, third = log.event(1, seq).data["gains"]
    log.change(1, seq, gains=[first - 1, second + 1, third])
    return "wrong-result", seq


def _invented(kind, **data):
    def forge(log):
        seq = at(log, "PlayerLeft")
        log.insert_after(1, seq, kind, round=2, **data)
        return "forged-move", seq + 1

    forge.__name__ = f"an_invented_{kind}"
    return forge


def a_purchase_invented(log):
    seq = at(log, "ChipsBought")
    event = log.event(1, seq)
    del event.data["seen"], event.data["signature"]
    return "forged-move", seq


def a_larger_purchase(log):
    log.change(1, seq := at(log, "ChipsBought"), amount=500)
    sign_again(log, seq)
    return "illegal-event", seq


def a_purchase_in_mid_round(log):
    seq = at(log, "PlayerActed", action="fold")
    log.insert_after(1, seq, "ChipsBought", player=2, round=1, amount=5, seen=hash_of(log, seq))
    sign_again(log, seq + 1)
    return "illegal-event", seq + 1


def a_return_after_removal(log):
    seq = at(log, "PlayerRemoved")
    log.insert_after(1, seq, "PlayerReturned", player=3, round=3, seen=hash_of(log, seq))
    sign_again(log, seq + 1)
    return "illegal-event", seq + 1


def a_removal_put_down_to_misses(log):
    log.change(1, seq := at(log, "PlayerRemoved"), reason="misses")
    return "wrong-result", seq


def a_removal_for_absence_with_no_newcomer(log):
    seq = at(log, "PlayerReturned")
    log.insert_after(1, seq, "PlayerRemoved", player=1, reason="absence")
    return "game-incomplete", seq + 2


def a_removal_requested_of_no_seat(log):
    log.change(1, seq := at(log, "RemovalRequested"), player=4)
    return "illegal-event", seq


def a_deadline_missed_in_a_pause(log):
    seq = at(log, "TablePaused")
    log.insert_after(1, seq, "DeadlineMissed", round=2, waiting_for=[1, 2, 3])
    return "illegal-event", seq + 1


def a_resumption_with_no_pause(log):
    log.remove(1, (seq := at(log, "TableResumed")) - 1)
    return "illegal-event", seq - 1


def rules_changed_in_mid_round(log):
    """The house pays the show as if the lowest hand already won."""
    seq = at(log, "RoundSettled")
    first, second, third = log.event(1, seq).data["gains"]
    [winner] = log.event(1, seq).data["winners"]
    log.change(1, seq, winners=[4 - winner], gains=[third, second, first])
    muflis = next(it.data for it in _evening() if it.type == "RulesChanged")
    show = seq_of(log, "PlayerActed", action="show")
    log.insert_after(1, show - 1, "RulesChanged", **muflis)
    return "wrong-result", seq + 1


def rules_changed_behind_a_commitment(log):
    """The commitment signed the earlier rules."""
    seq = at(log, "SeedCommitted", player=1, round=2)
    log.change(1, seq, seen=hash_of(log, seq - 2))
    sign_again(log, seq)
    return "illegal-event", seq


def a_sealed_round_left_out(log):
    seq = seq_of(evening(log), "DeckShuffled")
    log.remove(1, seq, seq_of(log, "RoundScored"))
    return "illegal-event", seq


def an_end_before_the_last_disclosure(log):
    seq = seq_of(evening(log), "RoundScored") + 1
    log.remove(1, seq, seq_of(log, "RoundScored", round=2))
    return "illegal-event", seq


def play_stopped_for_a_false_reason(log):
    log.change(1, seq := at(log, "PlayStopped"), reason="rounds")
    return "wrong-result", seq


def a_purchase_left_out_of_the_result(log):
    log.change(1, seq := at(log, "GameEnded"), bought=[1000, 1000, 1000])
    return "wrong-result", seq


def a_round_called_off_for_one_withheld_reveal(log):
    seq = at(log, "SeedRevealed", player=2)
    log.insert_after(1, seq, "DeadlineMissed", round=1, waiting_for=[3])
    log.end_append(1, seq + 1, False)
    log.insert_after(1, seq + 1, "RoundCalledOff", round=1, seed=hex_of("house", 0, 1))
    log.end_append(1, seq + 2)
    return "illegal-event", seq + 2


FORGERIES = [
    a_bet_made_a_fold,
    a_leaving_invented,
    a_look_dropped,
    two_looks_reordered,
    a_joining_from_another_game,
    a_look_moved_to_another_seat,
    a_look_moved_to_another_round,
    a_leaving_held_back,
    a_bet_signed_before_its_turn,
    a_reveal_signed_before_every_commitment,
    a_key_that_anyone_can_sign_for,
    one_key_in_two_seats,
    a_timeout_for_a_seat_that_was_not_awaited,
    a_pot_mispaid,
    a_pot_misreported,
    other_final_chips,
    another_seed_for_the_house,
    a_name_swapped,
    a_name_swapped_with_its_hash,
    a_void_s_reason_changed,
    a_sideshow_misreported,
    a_false_hand_shown,
    a_shown_hand_with_a_card_twice,
    a_folded_hand_shown,
    a_sealed_pot_mispaid,
    a_purchase_invented,
    _invented("PlayerReturned", player=3),
    _invented("PlayerSatOut", player=1),
    a_larger_purchase,
    a_purchase_in_mid_round,
    a_return_after_removal,
    a_removal_put_down_to_misses,
    a_removal_for_absence_with_no_newcomer,
    a_removal_requested_of_no_seat,
    a_deadline_missed_in_a_pause,
    a_resumption_with_no_pause,
    rules_changed_in_mid_round,
    rules_changed_behind_a_commitment,
    a_sealed_round_left_out,
    an_end_before_the_last_disclosure,
    play_stopped_for_a_false_reason,
    a_purchase_left_out_of_the_result,
    a_round_called_off_for_one_withheld_reveal,
]
