"""What the server keeps outside the log: unrevealed seeds, seats' tokens and answers to retries."""

from sqlalchemy import BigInteger, LargeBinary, bindparam, delete, select

from threecard.store.schema import answers, games, house_seeds, seat_tokens
from threecard.store.transaction import Transaction

_GAME, _HASH = bindparam("game", 0, BigInteger), bindparam("digest", b"", LargeBinary)
_TIME = bindparam("time", 0, BigInteger)

_SEED = select(house_seeds.c.seed).where(house_seeds.c.game_id == _GAME)
_FORGET_SEED = delete(house_seeds).where(house_seeds.c.game_id == _GAME)
_SEEDLESS = (
    select(games.c.game_id)
    .where(
        games.c.deadline.is_not(None),
        ~select(house_seeds).where(house_seeds.c.game_id == games.c.game_id).exists(),
    )
    .limit(200)
)
_SEAT = select(seat_tokens.c.player).where(
    seat_tokens.c.game_id == _GAME, seat_tokens.c.token_hash == _HASH
)
_ANSWER = select(answers.c.request_hash, answers.c.answer, answers.c.created_at).where(
    answers.c.key_hash == _HASH
)
_FORGET_ANSWER = delete(answers).where(answers.c.key_hash == _HASH)
_FORGET_OLD_ANSWERS = delete(answers).where(answers.c.created_at < _TIME)


def house_seed(transaction: Transaction, game_id: int) -> str | None:
    seed: str | None = transaction.value(_SEED, game=game_id)
    return seed


def keep_house_seed(transaction: Transaction, game_id: int, seed: str | None) -> None:
    if seed is None:
        transaction.run(_FORGET_SEED, game=game_id)
    else:
        transaction.insert(house_seeds, [(game_id, seed)])


def tables_without_seed(transaction: Transaction) -> list[int]:
    """Open tables that cannot go on, as after an import."""
    return [game_id for (game_id,) in transaction.run(_SEEDLESS)]


def keep_token(transaction: Transaction, game_id: int, player: int, token_hash: bytes) -> None:
    transaction.insert(seat_tokens, [(game_id, player, token_hash)])


def seat_of(transaction: Transaction, game_id: int, token_hash: bytes) -> int | None:
    seat: int | None = transaction.value(_SEAT, game=game_id, digest=token_hash)
    return seat


def find_answer(
    transaction: Transaction, key_hash: bytes, since: int
) -> tuple[bytes, bytes] | None:
    """The request's hash and the answer kept under this key, unless it is older than `since`."""
    for request_hash, answer, created_at in transaction.run(_ANSWER, digest=key_hash):
        if created_at >= since:
            return request_hash, answer
        transaction.run(_FORGET_ANSWER, digest=key_hash)
    return None


def keep_answer(
    transaction: Transaction, key_hash: bytes, request_hash: bytes, answer: bytes, at: int
) -> None:
    transaction.insert(answers, [(key_hash, request_hash, answer, at)])


def forget_answers(transaction: Transaction, before: int) -> None:
    transaction.run(_FORGET_OLD_ANSWERS, time=before)
