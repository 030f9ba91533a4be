import json
from base64 import b64encode

import pytest

from tests.support.forger import Key
from tests.support.needs import outside_vector
from threecard import BadInput
from threecard.ledger.merkle import Edge, hash_leaf
from threecard.ledger.notes import Checkpoint, Proof, VerifierKey, sign_checkpoint, verifier_key

ORIGIN, ROOT = "example.org/log", bytes(range(32))
TEXT = f"{ORIGIN}\n42\n{b64encode(ROOT).decode()}\n"
KEY = Key(ORIGIN)
NOTE = KEY.sign(TEXT)


def opens(note, key=KEY.verifier):
    try:
        return Checkpoint.parse(note).is_signed_by(VerifierKey.parse(key))
    except BadInput:
        return False


def one_character_changes(text):
    for at, char in enumerate(text):
        yield text[:at] + text[at + 1 :]
        for other in {"A", "B", "0", " ", "\n", "=", "\udc80"} - {char}:
            yield text[:at] + other + text[at + 1 :]


def test_a_checkpoint_and_its_key_are_written_as_the_signed_note_format_says():
    assert sign_checkpoint(ORIGIN, 42, ROOT, KEY.private).note == NOTE
    assert str(verifier_key(ORIGIN, KEY.private)) == KEY.verifier
    read = Checkpoint.parse(NOTE)
    assert (read.origin, read.size, read.root) == (ORIGIN, 42, ROOT)
    assert opens(NOTE)


def test_no_character_of_a_checkpoint_can_change():
    assert not any(map(opens, one_character_changes(NOTE)))


def test_no_character_of_a_verifier_key_can_change():
    assert not any(opens(NOTE, key) for key in one_character_changes(KEY.verifier))


def test_another_key_of_the_same_name_has_not_signed():
    assert not opens(NOTE, Key(ORIGIN, b"another").verifier)


def test_a_key_speaks_only_for_the_log_that_it_is_named_after():
    other = Key("example.org/other")
    assert not opens(other.sign(TEXT), other.verifier)


def test_a_witnesss_signature_and_extension_lines_are_allowed():
    witness = Key("example.org/witness").signature_line(TEXT)
    assert opens(NOTE + witness)
    assert not opens(f"{TEXT}\n{witness}")
    assert opens(KEY.sign(f"{TEXT}an extension\n"))


def test_a_good_signature_does_not_excuse_a_bad_one_by_the_same_key():
    assert not opens(NOTE + KEY.signature_line("something else\n"))


@pytest.mark.parametrize("size", ["042", "-1", "+42", "4 2", "４２", "", "9" * 20])
def test_a_size_has_one_spelling(size):
    with pytest.raises(BadInput):
        Checkpoint.parse(KEY.sign(TEXT.replace("\n42\n", f"\n{size}\n")))


def test_a_proof_is_written_and_read_as_the_tlog_proof_format_says():
    text = f"c2sp.org/tlog-proof@v1\nindex 3\n{b64encode(ROOT).decode()}\n\n{NOTE}"
    proof = Proof(3, [ROOT], Checkpoint.parse(NOTE))
    assert str(proof) == text
    assert Proof.parse(text) == Proof.parse(text.replace("index", "extra YQ==\nindex")) == proof
    with pytest.raises(BadInput):
        Proof.parse(text.replace("@v1", "@v2"))


def test_another_logs_published_checkpoints_open_and_match_their_leaves():
    vector = json.loads(outside_vector("signed-checkpoints.json").read_text(encoding="utf-8"))
    key = vector["verifier_key"]
    assert str(VerifierKey.parse(key)) == key
    assert len(vector["checkpoints_by_size"]) == 16
    for size, note in enumerate(vector["checkpoints_by_size"]):
        tree, read = Edge(), Checkpoint.parse(note)
        tree.extend(hash_leaf(leaf.encode()) for leaf in vector["leaves_utf8"][:size])
        assert (read.origin, read.size, read.root) == (vector["origin"], size, tree.root())
        assert opens(note, key)
        assert not opens(note.replace(f"\n{size}\n", f"\n{size + 1}\n"), key)
