import pytest

from threecard import BadInput
from threecard.known_houses import KnownHouse, houses_of, known_houses, remember
from threecard.ledger.notes import VerifierKey

CLUB, COPY = VerifierKey("club", b"1" * 32), VerifierKey("club", b"2" * 32)


def test_houses_are_found_by_origin_and_an_address_has_one_key(tmp_path):
    assert houses_of("club", tmp_path) == []
    remember(KnownHouse("http://a", VerifierKey("pub", b"3" * 32)), tmp_path)
    remember(KnownHouse("http://b", CLUB), tmp_path)
    remember(KnownHouse("http://a", COPY), tmp_path)
    assert houses_of("pub", tmp_path) == []
    assert houses_of("club", tmp_path) == [("http://a", COPY), ("http://b", CLUB)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_list_may_be_saved_by_an_editor(tmp_path, encoding):
    (tmp_path / "known-houses").write_bytes(f"\r\nhttp://a  {CLUB} \r\n".encode(encoding))
    assert known_houses(tmp_path) == [("http://a", CLUB)]


@pytest.mark.parametrize("line", ["http://b", "http://b club+0000"])
def test_a_damaged_line_is_named(tmp_path, line):
    (tmp_path / "known-houses").write_text(f"http://a {CLUB}\n{line}\n")
    with pytest.raises(BadInput, match=r"Line 2 of .*known-houses is damaged"):
        known_houses(tmp_path)
