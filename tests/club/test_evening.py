"""A whole evening and the next week's, on phones, under a host name that is not localhost."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.commands import run
from tests.support.tables import answer, eventually

# The choices change as others move, so they are read and pressed in one step.
_FOLD = """document.querySelector(
    "button.action:is([name=fold], [name=refuse]):not([hidden], [aria-disabled], [aria-busy])"
)?.click()"""


class Evening:
    """`people` are the phones at the table, by name."""

    def __init__(self, club, people):
        self.club, self.people = club, people
        self.path = f"/api/games/{people['Hal'].game_id}"

    def game(self):
        return answer(self.club.host.get(self.path))

    def play_until(self, condition, away=None):
        """Everyone folds in turn. The clock runs out on the seat that is `away`."""

        def step():
            game = self.game()
            if away and game["waiting_for"] == [away]:
                self.club.server.skip(game["timeout"] + 1)
                eventually(lambda: self.game()["seq"] != game["seq"])
            for seat in game["waiting_for"] if game["phase"] == "act" else ():
                if person := self.people.get(game["names"][seat - 1]):
                    person.page.evaluate(_FOLD)
            self.people["Hal"].page.wait_for_timeout(250)
            return condition(game)

        eventually(step, seconds=120)

    def end(self):
        self.people["Hal"].confirm("End the table")
        self.play_until(lambda game: game["status"] == "ended")

    def results(self):
        """By name, from the log's scores."""
        names, seats, net = self.game()["names"], {}, Counter()
        for event in answer(self.club.host.get(f"{self.path}/events")):
            if event["type"] == "RoundStarted":
                seats[event["data"]["round"]] = sorted(event["data"]["players"])
            elif event["type"] == "RoundScored":
                for seat, gain in zip(
                    seats[event["data"]["round"]], event["data"]["gains"], strict=True
                ):
                    net[names[seat - 1]] += gain
        return net


def take_a_seat(person, label="Take a seat"):
    person.region("Open tables").get_by_role("link").first.click()
    person.press(label)


def deal_in(person):
    person.page.locator("button.deal:not([aria-disabled])").click()


def shows(person, period, results):
    person.page.get_by_label("Period").select_option(period)
    rows = person.region("Standings").locator("tbody tr")
    best_first = sorted(results.items(), key=lambda row: (-row[1], row[0]))
    expect(rows.locator("th")).to_have_text([name for name, _ in best_first])
    signed = [f"{net:+,}".replace("-", "−") if net else "0" for _, net in best_first]
    expect(rows.locator("td:last-child")).to_have_text(signed)


def test_five_people_and_a_bot(far_club, arrive, join):
    club, hal = far_club, join(far_club.links["host"], "Hal")
    people = {"Hal": hal} | {n: join(club.links["join"], n) for n in ("Ann", "Bob", "Cy", "Di")}
    hal.type("Seats", 6)
    hal.press("Open a table for friends")
    evening = Evening(club, people)
    for person in list(people.values())[1:]:
        take_a_seat(person)
        expect(person.page.locator(".seat:has(.you)")).to_be_visible()
    hal.press("Add a bot")
    eventually(lambda: len(evening.game()["names"]) == 6)
    seat_of = {name: seat for seat, name in enumerate(evening.game()["names"], 1)}
    for person in people.values():
        deal_in(person)

    # A dinner break, in which whoever is furthest behind buys in.
    evening.play_until(lambda game: game["phase"] == "act")
    hal.press("Pause")
    evening.play_until(lambda game: game["paused"] and game["phase"] == "commit")
    before = evening.game()
    club.server.skip(2 * 3600)
    poorest = min(people, key=lambda name: before["chips"][seat_of[name] - 1])
    people[poorest].sees("The host has paused the table.")
    people[poorest].press("Buy in")
    eventually(lambda: evening.game()["chips"][seat_of[poorest] - 1] == before["starting_chips"])
    assert evening.game()["rounds"] == before["rounds"]

    # Di has left her phone at the restaurant.
    people.pop("Di").context.close()
    hal.go("club").confirm("New link: Di")
    link = hal.page.get_by_label("Link for").input_value()
    hal.page.go_back()
    hal.press("Resume")
    evening.play_until(lambda game: game["phase"] == "act", away=seat_of["Di"])
    people["Di"] = di = arrive(link)
    take_a_seat(di, "Take your seat on this device")
    evening.play_until(lambda game: len(game["names"]) == 7, away=seat_of["Di"])
    deal_in(di)

    hal.page.get_by_label("Player").select_option(str(seat_of["Cy"]))
    hal.confirm("Remove")
    evening.play_until(lambda game: game["seats"][seat_of["Cy"] - 1]["state"] == "removed")
    cy = people.pop("Cy")
    cy.sees("removed")
    cy.page.evaluate("localStorage.clear()")
    cy.page.reload()
    cy.page.get_by_role("button", name="seat").click()
    cy.is_warned("The host has removed you from this table.")
    cy.context.close()

    evening.play_until(lambda game: game["phase"] == "act")
    played = len(evening.game()["rounds"])
    club.server.kill()
    club.server.start()
    evening.play_until(lambda game: len(game["rounds"]) > played + 1)
    evening.end()
    for person in people.values():
        person.sees("found no fault")
        person.is_not_warned()
    game, first_week = evening.game(), evening.results()
    assert [bool(seat["key"]) for seat in game["seats"]] == [True] * 5 + [False, True]
    assert any(round["gains"][6:] not in ([], [0]) for round in game["rounds"])
    del first_week[game["names"][5]]
    shows(di.go(""), "Tonight", first_week)

    # A week later, when Safari has deleted what the page had stored.
    club.server.skip(timedelta(days=7).total_seconds())
    for name in ("Bob", "Di"):
        people.pop(name).context.close()
    for person in people.values():
        person.page.evaluate("localStorage.clear()")
        person.page.clock.set_system_time(datetime.now(UTC) + timedelta(days=7))
        person.go("").page.reload()
    shows(hal, "Tonight", {})
    hal.press("Open a table for friends")
    evening = Evening(club, people)
    take_a_seat(people["Ann"])
    for person in people.values():
        deal_in(person)
    evening.play_until(lambda game: game["rounds"])
    evening.end()
    second_week = evening.results()
    hal.press("Rematch")
    eventually(lambda: len(club.host.get("/api/games/3").json().get("names", ())) == 2)
    shows(hal.go(""), "Tonight", second_week)
    shows(hal, "All time", {name: net + second_week[name] for name, net in first_week.items()})
    run("audit", "--db", club.server.db)
