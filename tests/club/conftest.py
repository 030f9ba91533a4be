import pytest

from tests.club.clubs import Club
from tests.page.conftest import browser  # noqa: F401
from tests.support.browsing import FAR_HOST, TOUCH, Visitor


@pytest.fixture
def found_club(serve):
    """Starts a private house: `found_club(db, *flags)`."""
    clubs = []

    def found(db, *flags):
        clubs.append(Club(serve(db, "--private", *flags)))
        return clubs[-1]

    yield found
    for club in clubs:
        club.close()


@pytest.fixture
def club(found_club, tmp_path):
    return found_club(str(tmp_path / "club.db"))


@pytest.fixture
def any_club(found_club, db):
    """On each database."""
    return found_club(db)


@pytest.fixture
def far_club(found_club, tmp_path):
    """Its links lead to a host name that is not localhost."""
    club = found_club(str(tmp_path / "club.db"), "--allow-host", FAR_HOST)
    club.address = f"http://{FAR_HOST}:{club.server.port}"
    return club


@pytest.fixture
def arrive(browser):  # noqa: F811
    """Opens a link on a phone of its own."""
    people = []

    def open_link(link, **options):
        people.append(Visitor(browser, link.partition("/#")[0], **TOUCH | options))
        people[-1].page.goto(link)
        return people[-1]

    yield open_link
    for person in people:
        person.context.close()
    for person in people:
        assert person.mishaps == []


@pytest.fixture
def join(arrive):
    """Makes a member on a phone of their own, and leaves them in the lobby."""

    def new_member(link, name):
        person = arrive(link)
        person.type("Your name", name)
        person.press("Join")
        person.code = person.page.locator(".code").inner_text()
        # A tap so soon, where Join was, would be dropped as the second of a double tap.
        person.button("To the tables").press("Enter")
        person.region("Standings").wait_for()
        return person

    return new_member
