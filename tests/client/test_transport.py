"""The client against answers without end, and on its way through proxies."""

import gzip
import os
import subprocess
import sys
import time
import zlib
from base64 import b64encode
from itertools import repeat

import httpx
import pytest

from tests.support.postgres import free_port
from tests.support.scripted_server import head, scripted_server
from tests.support.tables import Table
from threecard import BadInput, Client, Player, Unavailable
from threecard.addresses import proxy_variable


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def endless(_):
    yield head()
    yield from repeat(b"x" * 2**20)


def bomb(_):
    packer = zlib.compressobj(wbits=31)
    first, again = (packer.compress(b"x" * 2**22) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    yield head(Content_Encoding="gzip") + first
    yield from repeat(again * 100)


UNDER_A_CAP = """
import resource, sys
from threecard import Client, Unavailable

client = Client(sys.argv[1])
resource.setrlimit(resource.RLIMIT_DATA, (256 * 2**20,) * 2)
for call in (client.key, lambda: client.receipt(1), lambda: next(client.stream(1))):
    try:
        call()
    except Unavailable as error:
        print(str(error).partition(" sent ")[2])
"""


@pytest.mark.parametrize("script", [endless, bomb])
def test_an_answer_without_end_is_refused_under_a_cap_on_memory(script):
    with scripted_server(script) as server:
        command = [sys.executable, "-c", UNDER_A_CAP, server.url]
        said = subprocess.check_output(command, text=True, timeout=60)
    assert said.splitlines() == [
        "an answer of more than 16 MiB.",
        "an answer of more than 128 MiB.",
        "a line of its stream of more than 1 MiB.",
    ]


@pytest.mark.parametrize(
    ("start", "drop"),
    [
        (head(), b"x"),
        (head(409, Content_Type="application/problem+json"), b" "),
    ],
    ids=["body", "refusal"],
)
def test_an_answer_that_drips_has_a_limit_in_all(monkeypatch, start, drop):
    def drip(_):
        yield start
        for _ in range(1000):
            time.sleep(0.02)
            yield drop

    monkeypatch.setattr("threecard.client.transport._ANSWER_SECONDS", 0.15)
    with scripted_server(drip) as server, Client(server.url, patience=0) as client:
        began = time.monotonic()
        with pytest.raises(Unavailable, match="timed out"):
            client.key()
        assert list(client.stream(1, seconds=0.1)) == []
        assert time.monotonic() - began < 10


def test_a_compressed_answer_is_read_but_only_if_it_is_whole():
    text = "a-key " * 100_000
    packed = gzip.compress(text.encode())
    answers = iter([("gzip", packed), ("gzip", packed[:-9]), ("gzip", b"plain"), ("br", b"")])

    def script(_):
        encoding, content = next(answers)
        return [head(Content_Encoding=encoding), content]

    with scripted_server(script) as server, Client(server.url, patience=0) as client:
        assert client.checkpoint() == text
        for cause in ("cut short", "cannot be read", "Content-Encoding: br"):
            with pytest.raises(Unavailable, match=cause):
                client.checkpoint()


@pytest.mark.parametrize(
    ("no_proxy", "url", "is_direct"),
    [
        ("localhost,[::1]", "http://[::1]:8000", True),
        ("localhost,[::1]", "http://localhost", True),
        ("localhost,[::1]", "http://cards.example", False),
        ("::1", "http://[0::1]", True),
        ("fd00::/8", "http://[fd12::7]", True),
        ("fd00::/8", "http://192.0.2.7", False),
        ("192.0.2.0/24", "http://192.0.2.7", True),
        ("[::1]:8000", "http://[::1]:8001", False),
        ("a.example, Cards.Example:443", "https://cards.example", True),
        (".example", "http://cards.example", True),
        ("ards.example", "http://cards.example", False),
        ("<local>,:,[,.,/", "http://cards.example", False),
        ("*", "http://cards.example", True),
    ],
)
def test_no_proxy_is_read_as_people_write_it(monkeypatch, no_proxy, url, is_direct):
    monkeypatch.setenv("ALL_PROXY", "127.0.0.1:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (proxy_variable(httpx.URL(url)) is None) == is_direct


def test_a_proxy_in_the_environment_is_used_unless_the_server_is_exempt(monkeypatch, server):
    with scripted_server(lambda _: [head(), b"by proxy"]) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//ann:s%40fe@"))
        monkeypatch.setenv("HTTPS_PROXY", "not needed, so never read")
        monkeypatch.setenv("NO_PROXY", "localhost,[::1],fd00::/8")
        with Client(server.url) as client:
            assert client.key() == "by proxy"
        monkeypatch.setenv("NO_PROXY", "[::1],127.0.0.0/8")
        with Client(server.url) as client:
            assert client.key().startswith("threecard/")
    (request,) = proxy.heard
    assert request.target == f"{server.url}/api/key"
    assert request.headers["Proxy-Authorization"] == f"Basic {b64encode(b'ann:s@fe').decode()}"


@pytest.mark.parametrize("scheme", ["socks5://", "socks4://", "http://", "http://["])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(monkeypatch, server, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}ann:secret@127.0.0.1:{free_port()}")
    with pytest.raises((BadInput, Unavailable), match="ALL_PROXY") as refused:
        Client(server.url, patience=0).key()
    assert "secret" not in str(refused.value)


def test_a_missing_file_of_certificates_is_named(monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    with pytest.raises(BadInput, match='SSL_CERT_FILE is "missing'):
        Client("https://127.0.0.1")


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (head(301, Location="https://localhost/cards/api/key"), "to https://localhost/cards. If"),
        (head(302, Location="/login?next=x"), "/login. If you trust"),
        (head(302, Location="http://[/"), "127.0.0.1"),
        (head(302, Location="http://xn--/"), "127.0.0.1"),
        (head(401), "Give it as http://USER:PASSWORD@127.0.0.1"),
    ],
)
def test_what_a_proxy_asks_for_is_passed_on_to_the_user(answer, advice):
    with scripted_server(lambda _: [answer]) as server, pytest.raises(Unavailable, match=advice):
        Client(f"{server.url}/cards/", patience=0).key()
    assert [request.target for request in server.heard] == ["/cards/api/key"]


@pytest.mark.parametrize(("user", "authorization"), [("", None), ("ann:pw@", "Basic YW5uOnB3")])
def test_a_token_travels_beside_a_proxy_s_password(user, authorization):
    with scripted_server(lambda _: [head(503)]) as server:
        client = Client(server.url.replace("//", f"//{user}"), patience=0)
        with pytest.raises(Unavailable, match=f"^{server.url} answered 503"):
            client.commit(1, "a-token", 1, "0" * 64)
    headers = server.heard[0].headers
    assert (headers["Threecard-Token"], headers["Authorization"]) == ("a-token", authorization)


def test_a_table_is_found_behind_a_page_of_newer_ones(server):
    anns = Table(server.http, players=7, rounds=4)
    newer = [Table(server.http, players=7, rounds=5).id for _ in range(21)]
    with Client(server.url) as client:
        bob = Player(client, "Bob")
        bob.sit(players=7, rounds=4)
        listed = [game.game for game in client.all_games(status="open", limit=4)]
    assert bob.game_id == anns.id
    assert {*newer, anns.id} <= set(listed) and len(listed) == len(set(listed))


def test_a_link_leads_to_no_other_place_and_not_in_a_circle(server):
    Table(server.http, players=9)
    page = server.http.get("/api/games", params={"limit": 1}).content
    link = f'<http://127.0.0.1:{free_port()}/api/games?before=9>; rel="next"'
    with scripted_server(lambda _: [head(Link=link), page]) as mock, pytest.raises(Unavailable):
        list(Client(f"{mock.url}/cards").all_games())
    assert [each.target for each in mock.heard] == ["/cards/api/games", "/cards/api/games?before=9"]
