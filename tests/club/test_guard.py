"""Who gets what from a private house, and when a house is private."""

import re
from pathlib import Path

import ifaddr
import pytest
import segno

from tests.club.clubs import link_of, links_in, pot_table, showing, sit, who
from tests.support.tables import OPERATOR, answer, bearer, problem

FOR_STRANGERS = {"/healthz", "/api/key", "/api/checkpoint", "/api/consistency"}


def operations(club):
    paths = answer(club.server.http.get("/openapi.json"))["paths"]
    assert len(paths) > 25
    return [(m.upper(), re.sub("{.*?}", "1", path)) for path in paths for m in paths[path]]


def test_a_stranger_gets_only_the_page_the_key_and_the_proofs(club):
    seat = sit(pot_table(club), club.member("Priya"), "Priya")
    waiting = club.open(club.links["join"], name="Priya", returning=True)
    unspent = club.device(link_of(seat.http, "device"))
    stranger, with_a_seats_token = club.device(), club.device()
    with_a_seats_token.headers.update(bearer(seat.token))
    for method, path in [*operations(club), ("GET", "/api/added-later"), ("HEAD", "/api/games")]:
        at_the_door = [] if path in ("/api/club", "/api/enter") else [waiting, unspent]
        for device in (stranger, with_a_seats_token, *at_the_door):
            response = device.request(method, path, params={"from": 1, "to": 1}, json={})
            assert response.status_code == (200 if path in FOR_STRANGERS else 401), (method, path)
            assert "Priya" not in response.text
    for path in ("/", "/static/main.js", "/static/css/base.css", "/verify.html"):
        assert stranger.get(path).status_code == 200
    for path in ("/static/%2e%2e/api/games", "/api/key/%2e%2e/games", "//api/games", "/api/games/"):
        assert stranger.get(club.server.url + path).status_code in (401, 404), path
    assert who(waiting) == who(unspent) == ("waiting", None)


def test_an_auditor_reads_and_writes_nothing(club):
    table = pot_table(club)
    sit(table, club.member("Priya"), "Priya")
    for auditor in (club.device(club.links["auditor"]), club.open(club.links["auditor"])):
        assert answer(auditor.get(table.path))["names"] == ["Priya"]
        assert auditor.get("/api/feed").headers["cache-control"] == "no-store"
        problem(auditor.get("/api/members"), 403)
        for method, path in operations(club):
            if method != "GET" and path != "/api/enter":
                assert "only reads" in problem(auditor.post(path, json={}), 403)["detail"]
        auditor.post("/api/enter", json={"name": "Sly"})
        assert who(auditor) == ("auditor", None)


def test_only_the_host_and_the_operator_manage_the_club(club):
    ann, table = club.member("Ann"), pot_table(club)
    member = club.entry("Ann")["member"]
    for device in (ann, club.device(club.links["join"])):
        problem(device.get("/api/members"), 403)
        for action in ("remove", "reissue", "admit"):
            problem(device.post(f"/api/members/{member}/{action}", json={}), 403)
        for kind in ("join", "auditor"):
            problem(device.post("/api/links", json={"kind": kind, "change": True}), 403)
        problem(device.post(f"{table.path}/close", json={}), 401)
    assert len(answer(club.server.http.get("/api/members", headers=OPERATOR))) == 1
    assert club.server.http.get("/metrics", headers=OPERATOR).status_code == 200
    answer(ann.post("/api/enter", json={}, headers=showing(club.links["host"])))
    assert who(ann) == ("host", "Ann")
    assert answer(ann.post(f"{table.path}/close", json={}))["status"] != "open"


def test_guessing_is_limited_without_shutting_out_the_room(club):
    ann, guesser = club.member("Ann"), club.device()

    def guess(secret):
        return guesser.get("/api/games", headers={"Threecard-Pass": secret})

    assert {guess("the-old-one").status_code for _ in range(30)} == {401}
    assert [guess(f"guess-{n}").status_code for n in range(21)] == [401] * 19 + [429] * 2
    assert guess(club.links["join"].rpartition("/")[2]).headers["retry-after"] == "60"
    assert who(ann) == ("member", "Ann")


@pytest.mark.parametrize("route", ["GET /api/club", "POST /api/games/1/close"])
@pytest.mark.parametrize("link", ["join", "auditor"])
def test_a_link_gives_no_more_guesses_at_the_operators_token(club, link, route):
    guesser, _ = club.device(club.links[link]), pot_table(club)
    for guess in range(20):
        guesser.request(*route.split(), headers=bearer(f"guess-{guess}"))
    problem(guesser.request(*route.split(), headers=OPERATOR), 429)


def test_a_removed_members_stream_ends(club):
    table, ann = pot_table(club), club.member("Ann")
    with ann.stream("GET", f"{table.path}/updates/stream") as stream:
        lines = stream.iter_lines()
        assert "event: update" in lines
        answer(club.manage("Ann", "remove"))
        assert len(list(lines)) < 20


def test_no_secret_is_stored_or_logged(club):
    ann = club.member("Ann")
    links = [*club.links.values(), link_of(ann, "device"), link_of(ann, "member")]
    secrets = [link.rpartition("/")[2] for link in links] + list(ann.cookies.values())
    assert len(set(secrets)) == 6
    for link in links:
        club.device(link).get("/api/club")
    files = Path(club.server.db).parent.glob("club.db*")
    kept = b"".join(file.read_bytes() for file in files) + club.server.output.encode()
    assert b"Ann" in kept and b"/api/club 200" in kept
    for secret in secrets:
        assert secret.encode() not in kept and secret.replace("-", "").encode() not in kept
    cookie = ann.get("/api/club").headers["set-cookie"].lower()
    assert "httponly" in cookie and "samesite=strict" in cookie and "max-age=34560000" in cookie


def test_a_person_gets_a_refusal_in_words(club):
    browser = {"Accept": "text/html,*/*"}
    page = club.server.http.get("/", headers=browser | {"Host": "<b>.example"})
    assert (page.status_code, page.headers["content-type"]) == (403, "text/html; charset=utf-8")
    assert "&lt;b&gt;.example" in page.text
    assert (
        "<p>This house is for its members." in club.device().get("/api/feed", headers=browser).text
    )


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ((), 200),
        (("--host", "0.0.0.0"), 401),
        (("--allow-host", "cards.test"), 401),
        (("--allow-host", "cards.test", "--public"), 200),
        (("--lan", "--public"), 200),
    ],
)
def test_a_house_that_others_can_reach_is_private(serve, flags, status):
    server = serve("club.db", *flags)
    assert server.http.get("/api/games").status_code == status
    assert not links_in(server.output)
    if status == 200:
        assert who(server.http) == ("visitor", None)
        problem(server.http.post("/api/enter", json={"name": "Ann"}), 404)


def test_lan_prints_the_same_links_and_qr_code_at_each_start(serve):
    server = serve("club.db", "--lan")
    links = links_in(server.output)
    assert list(links) == ["join", "host"]
    address, port = re.match(r"http://(.+?):(\d+)/#", links["join"]).groups()
    own = {each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips if each.is_IPv4}
    assert address in (own - {"127.0.0.1"} or own) and int(port) == server.port
    # Each character is two modules, and what it draws is light.
    lines = [line[2:] for line in server.output.splitlines() if "█" in line or "▀" in line]
    dark = [[char in half for char in line][2:-2] for line in lines for half in (" ▄", " ▀")]
    code = [list(map(bool, row)) for row in segno.make(links["join"], micro=False).matrix]
    assert dark[2 : 2 + len(code)] == code

    server.kill()
    before = len(server.output)
    server.start()
    assert links_in(server.output[before:]) == links
    assert answer(server.http.get("/api/games", headers=showing(links["join"]))) == []


def test_a_proxys_address_is_used_in_links(found_club):
    club = found_club("club.db", "--allow-host", "https://cards.test/", "--path-prefix", "night")
    assert club.links["join"].startswith("https://cards.test/night/#/join/")


def test_the_guard_stays_shut_while_the_store_is_down(found_club, own_postgres):
    club = found_club(own_postgres.new_schema())
    ann = club.member("Ann")
    own_postgres.stop()
    problem(club.device().get("/metrics"), 401)
    problem(club.device("a-guess").get("/metrics"), 503)
    problem(ann.get("/api/club"), 503)
    assert club.server.http.get("/metrics", headers=OPERATOR).status_code == 200
