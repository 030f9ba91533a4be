"""A report, opened from a file as the person who is handed it would."""

from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support.commands import run
from threecard import House, verify

HOSTILE = "<img src=x onerror=alert(1)>{{7*7}}"


def test_a_report_shows_names_as_text_prints_and_gives_up_its_receipt(browser):
    with House() as house:
        house.new_game(players=[HOSTILE, "Bob"], seed=7)
        key = house.key()
    run("replay", 1, "--html", "game.html")
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address := Path("game.html").resolve().as_uri())

    assert f"Bob's king high beats {HOSTILE}'s 7 high" in page.inner_text("body")
    assert page.get_by_role("img", name="the queen of clubs").is_visible()
    assert asked == [address]
    assert 1 <= page.pdf(format="A4").count(b"/Type /Page\n") <= 2
    with page.expect_download() as saved:
        page.get_by_text("Save the receipt").click()
    assert verify(saved.value.path(), key=key).game.names == [HOSTILE, "Bob"]
    page.close()


def test_six_rounds_of_seven_card_hands_fill_their_pages(browser):
    with House() as house:
        house.new_game(play="teen-patti", players=6, hand_size=7, rounds=6, seed=1, pot_limit=100)
    run("replay", 1, "--html", "game.html")
    page = browser.new_page()
    page.goto(Path("game.html").resolve().as_uri())
    assert page.pdf(format="A4").count(b"/Type /Page\n") <= 4
    page.close()


@pytest.mark.parametrize("command", [["replay", 1], ["audit"], ["stats"]], ids=lambda it: it[0])
def test_each_report_is_accessible_and_fits_a_phone(browser, command):
    with House() as house:
        house.new_game(play="brag", players=["Ann", "Bob"], rounds=2, hand_size=7)
        house.new_games(120)
    run(*command, "--html", "report.html")
    page = browser.new_page(viewport={"width": 360, "height": 640})
    page.goto(Path("report.html").resolve().as_uri())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()
    page.close()
