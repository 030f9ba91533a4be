from threecard.ledger.policy import QUORUM_SECONDS, await_quorum, pauses  # noqa: F401
