"""Members, their devices and their seats."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.club.clubs import link_of, links_in, lose_a_boot, pot_table, showing, sit, who
from tests.support.commands import run
from tests.support.tables import answer, bearer, new_key, problem
from threecard import BadInput, Client, Player

MINUTES = 60


def try_link(club, link, **body):
    return club.device().post("/api/enter", json=body, headers=showing(link))


def try_seat(table, device, name, **more):
    return device.post(f"{table.path}/seats", json={"name": name, **more})


def test_a_name_belongs_to_its_member(any_club):
    club, table = any_club, pot_table(any_club)
    club.member(" Zoë ")
    bob = club.member("Bob")
    for alike in ("Zoë", "ZOË", "Z oë", "Zоë", "Zo\u200bë"):
        assert problem(try_link(club, club.links["join"], name=alike), 403)["field"] == "name"
        for device in (bob, club.device(club.links["join"]), club.host):
            assert problem(try_seat(table, device, alike), 403)["field"] == "name"
    for unfit in ("\u200b", "Player 2", "x" * 41, "a\nb"):
        assert problem(try_link(club, club.links["join"], name=unfit), 422)["field"] == "name"
    assert '"Bob"' in problem(try_seat(table, bob, "Robert", bot=True), 403)["detail"]
    assert table.game()["names"] == []
    assert [each["name"] for each in answer(club.host.get("/api/members"))] == ["Bob", "Zoë"]


def test_workers_agree_on_who_has_a_name_and_who_spent_a_link(found_club, db):
    club = found_club(db, "--workers", 2)

    def race(link, **body):
        with ThreadPoolExecutor(6) as threads:
            tries = threads.map(lambda _: try_link(club, link, **body), range(6))
            return sorted(each.status_code for each in tries)

    assert race(club.links["join"], name="Ann") == [200] + [403] * 5
    assert race(link_of(club.member("Bob"), "device")) == [200] + [401] * 5


def test_a_device_link_works_once_and_not_for_long(club):
    ann = club.member("Ann")
    link = link_of(ann, "device")
    club.server.skip(14 * MINUTES)
    assert who(club.open(link)) == who(ann) == ("member", "Ann")
    problem(try_link(club, link), 401)
    link = link_of(ann, "device")
    club.server.skip(15 * MINUTES)
    problem(try_link(club, link), 401)
    assert club.entry("Ann")["devices"] == 2


def test_a_members_code_brings_them_back_after_a_restart_and_a_new_invitation(any_club):
    club = any_club
    ann = club.member("Ann")
    old, own = link_of(ann, "member"), link_of(ann, "member")
    invitation = links_in(club.command("change").stdout)["join"]
    club.server.kill()
    club.server.start()
    assert who(ann) == ("member", "Ann")
    as_typed = (
        own.rpartition("/")[2].upper().replace("-", " ").translate(str.maketrans("OIL", "011"))
    )
    assert who(club.open(as_typed)) == who(club.device(own)) == ("member", "Ann")
    for stale in (old, club.links["join"]):
        assert problem(try_link(club, stale, name="Bob"), 401)["field"] == "link"
    assert who(club.open(invitation, name="Bob")) == ("member", "Bob")


def test_the_host_lets_in_the_device_whose_number_matches(club):
    club.member("Ann")
    ann, impostor = (club.open(club.links["join"], name="ann", returning=True) for _ in range(2))
    number = answer(ann.get("/api/club"))["number"]
    assert number in club.entry("Ann")["waiting"]
    answer(club.manage("Ann", "admit", number=number))
    assert (who(ann), who(impostor)) == (("member", "Ann"), ("waiting", None))
    more = [try_link(club, club.links["join"], name="Ann", returning=True) for _ in range(5)]
    assert [each.status_code for each in more] == [200] * 4 + [409]
    late = answer(impostor.get("/api/club"))["number"]
    club.server.skip(15 * MINUTES)
    problem(club.manage("Ann", "admit", number=late), 404)
    problem(impostor.get("/api/club"), 401)
    assert who(club.open(club.links["host"], name="Ann", returning=True)) == ("host", "Ann")


def test_a_reissue_signs_the_lost_phone_out(any_club):
    club = any_club
    lost, table = club.member("Ann"), pot_table(club)
    token = bearer(sit(table, lost, "Ann").token)
    answer(lost.get(f"{table.path}/seat", headers=token))
    made_on_it = link_of(lost, "member"), link_of(lost, "device")
    found = club.open(links_in(club.command("reissue", "ann").stdout)["device"])
    assert who(found) == ("member", "Ann")
    problem(lost.get("/api/games"), 401)
    problem(club.member("Finder").get(f"{table.path}/seat", headers=token), 401)
    for link in made_on_it:
        problem(try_link(club, link), 401)


def test_a_removed_member_has_no_way_back_but_the_host(club):
    ann, bob = club.open(club.links["host"], name="Ann"), club.member("Bob")
    laptop, own = club.second_device(ann), link_of(ann, "member")
    new = links_in(club.command("remove", "Ann").stdout)
    for device in (ann, laptop, *map(club.device, (own, *club.links.values()))):
        problem(device.get("/api/games"), 401)
    problem(try_link(club, new["join"], name="Ann"), 403)
    problem(try_link(club, new["join"], name="Ann", returning=True), 409)
    assert who(bob) == ("member", "Bob")
    assert club.command().stdout.split()[4:] == ["Ann", "removed", "0", "Bob", "member", "1"]
    club.host = club.device(new["host"])
    assert who(club.open(answer(club.manage("Ann", "reissue"))["link"])) == ("member", "Ann")


def test_changing_the_hosts_link_dismisses_those_who_opened_it(club):
    bob = club.member("Bob")
    posing_as_bob = club.open(club.links["host"], name="Bob", returning=True)
    new = links_in(club.command("change", "host").stdout)
    for device in (bob, posing_as_bob, *map(club.device, club.links.values())):
        problem(device.get("/api/club"), 401)
    assert who(club.open(new["host"], name="Bob", returning=True)) == ("host", "Bob")


def test_requests_that_race_for_a_new_name_leave_its_winner_seated(club):
    table, guests = pot_table(club, players=4), [club.device(club.links["join"]) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda guest: try_seat(table, guest, "Ann"), guests))
    assert [reply.status_code for reply in replies].count(201) == 1
    assert [seat["state"] for seat in table.game()["seats"]] == ["waiting"]


def test_a_member_cannot_take_the_name_of_the_houses_bot(club):
    problem(try_link(club, club.links["join"], name="Bot 1"), 422)


def test_commands_say_what_is_wrong(club):
    assert 'No member is named "Zed"' in club.command("remove", "Zed", expect=2).stderr
    assert "no store" in run("members", "links", "--db", "other.db", expect=2).stderr
    assert not Path("other.db").exists()
    run("new-game", "--db", "other.db")
    assert "serve --lan" in run("members", "links", "--db", "other.db", expect=2).stderr


def test_a_table_holds_its_rules_to_the_member_and_not_the_device(club):
    ann = club.member("Ann")
    laptop = club.second_device(ann)

    table = pot_table(club)
    first = sit(table, ann, "Ann")
    sit(table, club.member("Bob"), "Bob")
    second = sit(table, laptop, "Ann")  # The table was full.
    states = [seat["state"] for seat in table.game()["seats"]]
    assert states[0] == "removed" and "removed" not in states[1:]
    answer(club.host.post(f"{table.path}/remove", json={"player": second.number}))
    for device in (ann, laptop):
        assert "host has removed" in problem(try_seat(table, device, "Ann"), 409)["detail"]
    problem(ann.post(f"{table.path}/return", json={"round": 1}, headers=bearer(first.token)), 409)

    table = pot_table(club, rebuys=False)
    behind, _ = sit(table, ann, "Ann"), sit(table, club.member("Cy"), "Cy")
    lose_a_boot(table, behind, 1)
    assert "buying in" in problem(try_seat(table, laptop, "Ann"), 409)["detail"]

    table, key = pot_table(club), new_key()
    repeated = [ann.post(f"{table.path}/seats", json={"name": "Ann"}, headers=key) for _ in "12"]
    assert answer(repeated[0], 201) == answer(repeated[1], 201)
    assert table.game()["names"] == ["Ann"]


def test_a_program_is_known_by_its_key(club, tmp_path):
    def seated(link, name, folder):
        with Client(link) as client:
            Player(client, name, folder=tmp_path / folder).sit(pot_table(club).id)
            return client.url

    assert seated(club.links["join"], "Ann", "hers") == club.server.url
    seated(club.links["join"], "Ann", "hers")
    with pytest.raises(BadInput, match="belongs to a member"):
        seated(club.links["join"], "Ann", "another")
    table = pot_table(club)
    anns_key = answer(club.host.get("/api/games/1"))["seats"][0]["key"]
    refusal = try_seat(table, club.member("Bob"), "Bob", key=anns_key)
    assert problem(refusal, 403)["field"] == "key"
    assert try_seat(table, club.device(club.links["join"]), "Ann", key=anns_key).status_code == 422
    # Any guest can read her signed request in the log, and must not become her by repeating it.
    lines = map(json.loads, club.host.get("/api/games/1/receipt").text.splitlines())
    joined, salted = (
        line for line in lines if line.get("type") == "PlayerJoined" or "salt" in line
    )
    copied = {field: joined["data"][field] for field in ("key", "seen", "signature", "bot")}
    body = {"name": "Ann", "salt": salted["salt"], **copied}
    guest = club.device(club.links["join"])
    problem(guest.post("/api/games/1/seats", json=body), 409)
    assert who(guest) == ("guest", None)

    seated(answer(club.manage("Ann", "reissue"))["link"], "Ann", "another")
    seated(club.links["join"], "Ann", "another")
    with pytest.raises(BadInput, match="belongs to a member"):
        seated(club.links["join"], "Ann", "hers")


def test_players_outlast_their_invitation_and_a_mirror_takes_a_link(club):
    with Client(club.links["join"]) as client:
        players = [Player(client, name) for name in ("Ann", "Bob")]
        for player in players:
            player.sit(play="teen-patti", rounds=2)
        link_of(club.host, "join", change=True)
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(lambda player: list(player.play()), players))
        assert client.game(1).status == "ended"
        key = client.key()
    mirrored = run("mirror", club.links["auditor"], "--key", key, "--db", "copy.db")
    assert club.links["auditor"].rpartition("/")[2] not in mirrored.stdout + mirrored.stderr
    assert club.entry("Bob") and club.standings() == []  # They played as bots.
    assert run("games", "--json", "--db", "copy.db").json[0]["rounds_played"] == 2
    assert (
        "members"
        in run("mirror", club.server.url, "--key", key, "--db", "none.db", expect=2).stderr
    )
