"""The club's screens, on phones, under a host name that is not localhost."""

from datetime import timedelta

import segno
from playwright.sync_api import expect

from tests.club.clubs import link_of, play, pot_table, sit
from tests.support.browsing import LAPTOP
from tests.support.tables import eventually

_DARK_MODULES = """(path, rows) => rows.map((row, y) =>
    row.map((_, x) => path.isPointInFill(new DOMPoint(x + 0.5, y + 0.5))))"""


def is_sound(person):
    person.is_accessible()
    assert person.fits_the_screen()


def test_a_guest_scans_types_a_name_and_keeps_it_without_script_storage(far_club, arrive):
    stranger = arrive(f"{far_club.address}/#/table/1")
    stranger.sees("Ask its host for the invitation link.")
    is_sound(stranger)

    ann = arrive(far_club.links["join"])
    ann.sees("You are invited")
    is_sound(ann)
    ann.type("Your name", "Ann <b>")
    ann.press("Join")
    ann.sees("Take a screenshot of your code")
    assert ann.page.url == f"{far_club.address}/#/"
    is_sound(ann)
    assert ann.page.evaluate("localStorage.clear(), document.cookie") == ""
    ann.page.goto(far_club.links["join"])
    ann.page.get_by_role("link", name="Club").click()
    ann.sees("Ann <b>")
    expect(ann.region("Members")).to_have_count(0)

    ann.press("Add a device")
    link = ann.page.get_by_label("Link for your other device").input_value()
    assert link.startswith(f"{far_club.address}/#/device/")
    code = [list(map(bool, row)) for row in segno.make(link, micro=False).matrix]
    assert ann.page.locator(".qr path").evaluate(_DARK_MODULES, code) == code
    is_sound(ann)
    laptop = arrive(link, viewport=LAPTOP)
    laptop.region("Standings").wait_for()
    assert far_club.entry("Ann <b>")["devices"] == 2
    stranger.page.goto(link)
    stranger.sees("This link no longer works")

    laptop.page.goto(link_of(far_club.member("Bob"), "device"))
    laptop.sees("This device is signed in as")
    stranger.page.goto(f"{far_club.address}/api/games/1/receipt")
    stranger.sees("This house is for its members.")


def test_members_get_back_in_at_a_new_address_and_the_host_manages_them(far_club, arrive, join):
    old = far_club.links["join"].replace(far_club.address, far_club.server.url)
    code = join(old, "Ann").code
    far_club.member("Bob")
    host = join(far_club.links["host"], "Hal").go("club")
    host.page.on("dialog", lambda dialog: dialog.accept())

    ann, bob = arrive(far_club.links["join"]), arrive(far_club.links["join"])
    for person, name in ((ann, "Ann"), (bob, "bob")):
        person.type("Your name", name)
        person.press("Join")
        person.is_warned("belongs to a member")
    is_sound(ann)
    ann.type("A member? Type your code", code.upper())
    ann.press("Get back in")
    ann.region("Standings").wait_for()
    bob.press("That is me: ask the host to let me in")
    number = bob.page.locator(".code").inner_text()
    is_sound(bob)
    host.button(f"Let in {number}").wait_for()
    is_sound(host)
    host.press(f"Let in {number}")
    bob.region("Standings").wait_for()

    invitation = host.page.get_by_label("Invitation", exact=True)
    expect(invitation).to_have_value(far_club.links["join"])
    host.press("Remove: Bob")
    expect(invitation).not_to_have_value(far_club.links["join"])
    bob.page.goto(far_club.links["join"])
    bob.sees("This link no longer works")
    host.press("New link: Bob")
    bob.page.goto(host.page.get_by_label("Link for").input_value())
    bob.region("Standings").wait_for()


def test_the_standings_for_tonight_and_for_other_dates(far_club, arrive):
    zoe, bob = far_club.member("Zoë"), far_club.member("Bob")
    far_club.server.skip(-timedelta(days=40).total_seconds())
    play(far_club, zoe, bob, boot=40)
    far_club.server.skip(timedelta(days=40).total_seconds())
    play(far_club, bob, zoe)
    sit(pot_table(far_club), bob, "Bob")

    person = arrive(link_of(zoe, "device"))
    rows = person.region("Standings").locator("tbody tr")
    expect(rows).to_have_text(["Bob1100+10", "Zoë1100−10"])
    expect(rows.locator("mark")).to_have_text("Zoë")
    person.page.get_by_label("Period").select_option("Other dates")
    expect(rows).to_have_text(["Zoë2200+30", "Bob2200−30"])
    person.type("To", person.page.evaluate("new Date(Date.now() - 1e9).toISOString().slice(0, 10)"))
    expect(rows).to_have_text(["Zoë1100+40", "Bob1100−40"])
    is_sound(person)
    with person.page.expect_download() as saving:
        person.press("Save as CSV")
    saved = saving.value.path().read_text(encoding="utf-8").splitlines()
    assert saved[0].startswith("\ufeffname,") and saved[1:] == [
        "Zoë,1,1,100,40,",
        "Bob,1,1,100,-40,",
    ]

    auditor = arrive(far_club.links["auditor"])
    expect(auditor.region("Standings").locator("tbody tr")).to_have_count(2)
    expect(auditor.button("Open a table for friends")).to_have_count(0)


def test_a_member_goes_to_another_device_and_back(far_club, join):
    phone, table = join(far_club.links["join"], "Ann"), pot_table(far_club)
    phone.go(f"table/{table.id}").press("Take a seat")
    eventually(lambda: table.game()["names"] == ["Ann"])
    laptop = far_club.open(f"/{phone.code}")
    sit(table, laptop, "Ann")
    phone.press("Take your seat on this device")
    eventually(lambda: len(table.game()["names"]) == 3)
    sit(table, far_club.member("Bob"), "Bob")
    phone.page.locator("button.deal:not([aria-disabled])").click()
    states = ["removed", "removed", "committed", "waiting"]
    eventually(lambda: [seat["state"] for seat in table.game()["seats"]] == states)
