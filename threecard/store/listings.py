"""Questions that the read models answer."""

from collections.abc import Iterator, Sequence

from sqlalchemy import BigInteger, bindparam, func, select

from threecard.games.read_models import Standing
from threecard.store.schema import games
from threecard.store.transaction import Transaction

_WAITING = games.c.deadline.is_not(None)
_FIRST_DEADLINE = select(func.min(games.c.deadline)).where(_WAITING)
_OVERDUE = select(games.c.game_id).where(
    _WAITING, games.c.deadline <= bindparam("now", 0, BigInteger)
)
_STATUS = select(games.c.game_id, games.c.status).where(
    games.c.game_id == bindparam("game", 0, BigInteger)
)


def all_standings(transaction: Transaction) -> Iterator[Standing]:
    return iter(())


def statuses(transaction: Transaction, game_ids: Sequence[int]) -> dict[int, str]:
    return dict(transaction.run_each(_STATUS, game=game_ids))


def first_deadline(transaction: Transaction) -> int | None:
    """None if no table is open."""
    deadline: int | None = transaction.value(_FIRST_DEADLINE)
    return deadline


def overdue_tables(transaction: Transaction, now: int) -> list[int]:
    return [game_id for (game_id,) in transaction.run(_OVERDUE, now=now)]
