"""A store: opening it, keeping its schema current, and its transactions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock

from sqlalchemy import Engine, PoolProxiedConnection, exc, select

from threecard.errors import BadInput, Conflict, NotFound, Unavailable
from threecard.store import schema
from threecard.store.backend import Connection
from threecard.store.location import backend_for
from threecard.store.log_reader import LogReader
from threecard.store.transaction import Transaction
from threecard.store.writer import Writer
from threecard.text import quoted

_REVISION = select(schema.alembic_version)
# Alembic keeps its state in module globals.
_ALEMBIC = Lock()


class Database:
    """Connects on first use. Reading never creates or changes a store; writing does both."""

    def __init__(self, location: str) -> None:
        self.location = location
        self._backend = backend_for(location)
        self.label = self._backend.label
        self._readable = self._writable = False

    def close(self) -> None:
        # Readers first: SQLite folds its -wal file back in when the last writer closes.
        self._backend.reader.dispose()
        self._backend.writer.dispose()

    def not_found(self) -> NotFound:
        return NotFound(
            f"There is no store at {self.label}. "
            "`threecard new-game` makes one, and --db names another."
        )

    @contextmanager
    def reading(self) -> Iterator[LogReader]:
        """One snapshot of the store."""
        if not self._readable:
            revision = self.revision()
            if revision is None:
                raise self.not_found()
            if revision != schema.REVISION:
                raise Conflict(f"The store {self.label} is older. Run `threecard db upgrade`.")
            self._readable = True
        with self._snapshot() as transaction:
            yield LogReader(transaction)

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """The log's one write lock. Everything is durable on leaving, or nothing is stored."""
        if not self._writable:
            self.upgrade()
        with self._begun(self._backend.writer, self._backend.begin_write) as pooled:
            transaction = Transaction(self._backend, pooled.driver_connection)
            writer = Writer(transaction)
            yield writer
            writer.flush()
            pooled.commit()

    @contextmanager
    def _snapshot(self) -> Iterator[Transaction]:
        with self._begun(self._backend.reader, self._backend.begin_read) as pooled:
            yield Transaction(self._backend, pooled.driver_connection)
            self._backend.end_read(pooled.driver_connection)
            if not self._backend.is_reusable(pooled.driver_connection):
                pooled.invalidate()

    @contextmanager
    def _begun(
        self, engine: Engine, begin: Callable[[Connection], None]
    ) -> Iterator[PoolProxiedConnection]:
        with self._plain_errors():
            pooled = engine.raw_connection()
            try:
                try:
                    begin(pooled.driver_connection)
                except self._backend.driver_error:
                    if not getattr(pooled.driver_connection, "closed", False):
                        raise
                    # The server has restarted since the pool's connections were made.
                    pooled.invalidate()
                    engine.dispose()
                    pooled = engine.raw_connection()
                    begin(pooled.driver_connection)
                yield pooled
            except (NotFound, Conflict, BadInput):
                self._roll_back(pooled)
                raise
            except BaseException:
                # A half-read cursor would keep its old snapshot alive on a pooled connection.
                self._roll_back(pooled)
                if pooled.is_valid:
                    pooled.invalidate()
                raise
            finally:
                pooled.close()

    def _roll_back(self, pooled: PoolProxiedConnection) -> None:
        if pooled.is_valid:
            with suppress(self._backend.driver_error):
                pooled.rollback()
                if self._backend.is_reusable(pooled.driver_connection):
                    return
            pooled.invalidate()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except self._backend.driver_error as error:
            raise self._backend.explain(error) from None
        except exc.DBAPIError as error:
            assert isinstance(error.orig, Exception)
            raise self._backend.explain(error.orig) from None
        except exc.TimeoutError:
            raise Unavailable(f"Every connection to {self.label} is busy. Try again.") from None

    def revision(self) -> str | None:
        """The schema's revision, or None where a store could be made. Others are refused."""
        if not self._backend.exists():
            return None
        with self._snapshot() as transaction:
            return self._revision_in(transaction)

    def _revision_in(self, transaction: Transaction) -> str | None:
        tables = transaction.tables()
        if self._backend.shares_database:
            tables &= {table.name for table in schema.ALL_TABLES}
        if not tables:
            return None
        revision = transaction.value(_REVISION) if "alembic_version" in tables else None
        if revision in (schema.REVISION, *schema.EARLIER_REVISIONS):
            return str(revision)
        if revision is None or not (str(revision).startswith("threecard") or "leaves" in tables):
            raise BadInput(
                f"{self.label} is not a threecard store: it holds other tables. "
                "Name another with --db."
            )
        raise Conflict(
            f"The store {self.label} is from a newer release (schema {quoted(revision)}), "
            "and was left untouched. Upgrade threecard."
        )

    def upgrade(self) -> bool:
        """Create the store or bring its schema up to date, and say whether that was needed."""
        behind = self.revision() != schema.REVISION
        with self._plain_errors(), self._backend.writer.connect() as connection:
            driver = connection.connection.driver_connection
            self._backend.prepare_for_writes(driver)
            if behind:
                with _ALEMBIC, connection.begin():
                    # Alembic takes no lock, and another process may have got here first.
                    self._backend.begin_write(driver)
                    behind = (
                        self._revision_in(Transaction(self._backend, driver)) != schema.REVISION
                    )
                    if behind:
                        _migrate(connection)
        self._readable = self._writable = True
        return behind


def _migrate(connection: object) -> None:
    # Alembic takes a quarter of a second to import, and is rarely needed.
    from alembic import command, config

    here = Path(__file__).parent
    in_wheel, in_checkout = here / "migrations", here.parents[1] / "migrations"
    folder = in_wheel if in_wheel.is_dir() else in_checkout
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(folder).replace("%", "%%"))
    command.upgrade(settings, schema.REVISION)
