"""An evening's comings and goings: sitting out, buying in, the host's calls and a rematch."""

from playwright.sync_api import expect

from tests.support.betting_tables import BettingTable
from tests.support.browsing import PHONE
from tests.support.tables import answer, bearer


def test_deal_me_in_is_remembered_until_a_round_can_take_it(site, visit):
    table = BettingTable(site.http, "Bob", "Cy", players=3, rounds=5)
    ann = visit(f"table/{table.id}").sit("Ann")
    table.commit_all()
    site.skip(31)
    table.reveal_all()
    ann.sees("Bob to play.")
    expect(ann.seat(3)).to_contain_text("sitting out")
    ann.press("Deal me in")
    ann.sees("You are in from the next round.")
    ann.page.reload()
    table.act("Bob", "fold")
    ann.sees("Waiting for Bob and Cy to be dealt in.")
    table.deal()
    assert [round["players"] for round in table.data_of("RoundStarted")] == [[1, 2], [1, 2, 3]]
    ann.is_not_warned()


def test_a_player_sits_out_leaves_and_comes_back_to_her_chips(site, visit):
    table = BettingTable(site.http, players=3, rounds=5)
    ann = visit(f"table/{table.id}").sit("Ann")
    table.seat("Bob")
    table.seat("Cy")
    table.deal(ann)
    ann.press("Sit out")
    ann.choose("Fold")
    ann.sees("Bob to play.")
    table.act("Bob", "fold")
    ann.sees("You are sitting out.")
    table.deal()
    assert table.data_of("RoundStarted")[1]["players"] == [2, 3]

    ann.confirm("Leave the table")
    ann.press("Come back")
    expect(ann.seat(1).locator(".score")).to_have_text("990")
    expect(ann.button("Deal me in")).to_be_visible()
    assert (ann.posts.count("commit"), len(table.game()["seats"])) == (1, 3)
    ann.is_not_warned()


def test_a_missed_turn_stakes_nothing_more_and_a_late_move_leaves_the_hand_in_view(site, visit):
    table = BettingTable(site.http, players=3, rounds=5, timeout=30)
    ann = visit(f"table/{table.id}", viewport=PHONE).sit("Ann")
    table.seat("Bob")
    table.seat("Cy")
    table.deal(ann)
    ann.choose("Look")
    ann.page.route("**/act", lambda route: None)
    with ann.page.expect_request("**/act"):
        ann.choose("Bet")
    site.skip(31)
    ann.is_warned("Your move “bet” in round 1 got no answer before the deadline.")
    expect(ann.page.locator(".alarm")).to_be_empty()
    ann.has_the_table_in_view()
    ann.press("Dismiss")
    table.act("Bob", "fold")
    ann.sees("You are sitting out.")
    ann.is_not_warned()
    assert ann.posts.count("commit") == 1


def test_a_host_who_is_broke_among_bots_buys_in_or_ends_the_table(site, visit):
    table = BettingTable(site.http, chips=15, rounds=50)
    ann = visit("nowhere").host(table).sit("Ann")
    ann.press("Fill the seats with bots")
    ann.press("Deal")
    ann.choose("Fold")
    ann.sees("You have too few chips for another round.")
    expect(ann.region("Your move").get_by_role("button")).to_have_text(
        ["End the table", "Buy in +10"]
    )
    ann.press("Buy in")
    expect(ann.region("Score").get_by_role("row", name="Ann")).to_contain_text("25")
    ann.waits_for(lambda: len(table.data_of("RoundStarted")) == 2)
    ann.confirm("End the table")
    ann.waits_for(
        lambda: (
            ann.page.evaluate("document.querySelector('[name=fold]').click()")
            or table.game()["status"] == "ended"
        )
    )
    ann.sees("This browser has checked the decks of all 2 rounds")
    assert table.game()["bought"][0] == 25
    ann.is_not_warned()


def test_the_host_pauses_changes_the_rules_and_removes_a_player(site, visit):
    table = BettingTable(site.http, players=4, rounds=5)
    ann = visit("nowhere").host(table).sit("Ann")
    bob = visit(f"table/{table.id}").sit("Bob")
    expect(bob.region("Host")).to_be_hidden()
    table.seat("Cy")
    bob.press("Deal")
    ann.sees("Press Deal")
    bob.sees("Waiting for Ann and Cy")

    ann.press("Pause")
    bob.sees("The host has paused the table.")
    expect(bob.page.get_by_role("timer")).to_contain_text("The clock has stopped")
    ann.page.get_by_label("Dealer’s choice").select_option("muflis")
    ann.press("Change rules")
    bob.sees("The lowest hand wins.")
    assert bob.posts.count("commit") == 1
    ann.press("Resume")
    bob.waits_for(lambda: bob.posts.count("commit") == 2)

    ann.press("Add a bot")
    expect(bob.seat(4)).to_contain_text("Bot")
    ann.page.get_by_role("combobox", name="Player").select_option(label="Bob")
    ann.confirm("Remove")
    expect(bob.page.locator(".advice")).to_contain_text("removed by the host")
    expect(bob.button("Come back")).to_be_hidden()
    for visitor in (ann, bob):
        visitor.is_not_warned()


def test_a_rematch_takes_everyone_along_by_the_same_keys_and_invitation(site, visit):
    ann = visit()
    ann.type("Your name", "Ann")
    ann.page.get_by_label("Only people with my link").check()
    ann.press("Open a table for friends")
    ann.sees("Waiting for 1 more player.")
    first = ann.game_id
    bob = visit(f"table/{first}")
    bob.sees("A seat here needs the link")
    expect(bob.button("Take a seat")).to_be_hidden()
    expect(bob.seat(1)).not_to_contain_text("Ann")
    link = ann.page.get_by_label("Link to share").input_value()
    bob.page.goto(link)
    expect(bob.sit("Bob").seat(1)).to_contain_text("Ann")

    ann.confirm("End the table")
    ann.press("Rematch")
    for visitor in (ann, bob):
        visitor.sees("Press Deal to play round 1.")
        visitor.is_not_warned()
    assert ann.game_id == bob.game_id > first
    expect(ann.region("Host")).to_be_visible()
    invited = bearer(link.rpartition("=")[2])
    games = [
        answer(site.http.get(f"/api/games/{it}", headers=invited)) for it in (first, bob.game_id)
    ]
    before, after = (
        {name: seat["key"] for name, seat in zip(game["names"], game["seats"], strict=True)}
        for game in games
    )
    assert before == after and len(set(after.values())) == 2


def test_a_button_that_spreads_to_where_deal_was_does_not_act_at_once(site, visit):
    table = BettingTable(site.http, rounds=3)
    ann = visit(f"table/{table.id}", quick=False, viewport=PHONE).sit("Ann")
    table.seat("Bob")
    table.deal(ann)
    ann.press("Sit out")
    ann.choose("Fold")
    ann.sees("You are sitting out.")
    expect(ann.button("Buy in")).to_be_enabled()
    expect(ann.button("Deal me in")).to_be_enabled()
    ann.stop_the_clock().button("Deal me in").click()
    ann.waits_for(lambda: ann.page.clock.run_for(1) or ann.button("Deal").count() == 0)
    expect(ann.button("Buy in")).to_be_disabled()
    ann.page.clock.run_for(500)
    expect(ann.button("Buy in")).to_be_enabled()


def test_when_one_of_two_leaves_that_is_the_reason_given(betting):
    table, ann = betting
    table.move("Bob", "leave")
    ann.sees("The game is over.")
    expect(ann.page.locator(".caption")).to_contain_text("left")
    expect(ann.page.locator(".caption")).not_to_contain_text("could pay")
