"""A player remembers a house's key, and uses its own at that house alone."""

import os
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.commands import run
from tests.support.crooked_house import CrookedHouse, base64
from threecard import CheckFailed, Client, Player


class Impostor(CrookedHouse):
    """It copies a house's origin and tables, signs them with its own key, and relays each move."""

    def __init__(self, *given):
        super().__init__(*given)
        self.signer = Ed25519PrivateKey.generate()
        public = b"\1" + self.signer.public_key().public_bytes_raw()
        self._key_id = sha256(self.origin.encode() + b"\n" + public).digest()[:4]
        self.verifier = f"{self.origin}+{self._key_id.hex()}+{base64(public)}"

    def key(self, request):
        return 200, "text/plain", self.verifier.encode()


def folder():
    return Path(os.environ["THREECARD_PLAYERS"])


def key_used(url, table=None, invitation=None, **how):
    with Client(url) as client:
        player = Player(client, "Ann", folder=folder(), **how)
        player.sit(table or client.open_table().game, invitation=invitation)
        player.forget_seat()
        return client.game(player.game_id).seats[0].key


def test_a_changed_key_is_refused_until_it_is_accepted(serve, tmp_path):
    server = serve(str(tmp_path / "store.db"))
    command = "join", server.url, "--name", "Ann", "--play", "three-card-poker", "--bot", "--json"
    before = run(*command).json["seats"][0]["key"]
    server.kill()
    shutil.rmtree(tmp_path / "keys")
    for path in tmp_path.glob("store.db*"):
        path.unlink()
    server.start()

    new_key = server.http.get("/api/key").text.strip()
    refusal = run(*command, expect=1).stderr
    assert "has changed since you last played" in refusal and f"--key {new_key}" in refusal
    assert server.http.get("/api/games").json() == []
    accepted, later = (run(*command, *flags).json for flags in (["--key", new_key], []))
    assert before != accepted["seats"][0]["key"] == later["seats"][0]["key"]


def test_the_scoreboard_cannot_name_the_key_at_an_invite_only_table(server, client):
    first, second = (client.open_table(invite_only=True) for _ in "12")
    unlisted = key_used(server.url, first.game, first.invitation)
    assert key_used(server.url) != unlisted == key_used(server.url, second.game, second.invitation)


def test_a_house_that_copies_an_origin_gets_another_key_to_relay(server, client):
    own, table = key_used(server.url), client.open_table().game
    with Impostor(server, table) as impostor:
        assert key_used(impostor.url, table) != own
    assert key_used(server.url) == own


def test_a_house_that_has_moved_is_the_same_house(server, client):
    own, table = key_used(server.url), client.open_table().game
    with CrookedHouse(server, table) as elsewhere:
        assert key_used(elsewhere.url, table) == own


@pytest.mark.parametrize("was_met_elsewhere", [False, True])
def test_a_player_s_key_follows_an_accepted_change_only_where_the_house_was_first_met(
    server, client, was_met_elsewhere
):
    if was_met_elsewhere:
        key_used(server.url)
    with CrookedHouse(server, client.open_table().game) as house:
        before = key_used(house.url, house.game)
        changed = Impostor(server, client.open_table().game)
        house._listener.house = changed
        with pytest.raises(CheckFailed, match="has changed"):
            key_used(house.url, changed.game)
        after = key_used(house.url, changed.game, key=changed.verifier)
    assert (after == before) != was_met_elsewhere


def test_a_key_from_the_last_release_keeps_its_standing_and_goes_nowhere_new(
    server, client, serve, tmp_path
):
    key = Ed25519PrivateKey.generate()
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    public = key.public_key().public_bytes_raw().hex()

    def as_the_release_left_it():
        shutil.rmtree(folder(), ignore_errors=True)
        folder().mkdir()
        path = folder() / f"{sha256(b'Ann').hexdigest()[:32]}.pem"
        path.write_bytes(key.private_bytes(*form, serialization.NoEncryption()))

    other = serve(str(tmp_path / "other.db"))
    as_the_release_left_it()
    assert key_used(server.url) == public != key_used(other.url)
    with Impostor(server, client.open_table().game) as impostor:
        assert key_used(impostor.url, impostor.game) != public

    as_the_release_left_it()
    key_used(other.url)
    assert key_used(server.url) == public
