"""The server's settings. They reach each worker through its environment."""

from msgspec import Struct

from threecard.cards.rules import Rules
from threecard.ledger.policy import Policy

ENVIRONMENT_KEY = "_THREECARD_SERVER_SETTINGS"


class ServerSettings(Struct, frozen=True, kw_only=True):
    """`threecard serve --help` says what each means, and gives the defaults."""

    db: str | None
    operator_token: str
    table_timeout: int
    table_wait: int
    max_body: int
    rate_limit: int
    max_cards: int
    max_page: int
    max_tables: int
    max_streams: int
    allowed_hosts: tuple[str, ...]
    own_names: tuple[str, ...]
    request_log: bool
    policy: Policy | None
    witness_interval: int
    allowed_origins: tuple[str, ...] = ()
    private: bool = False
    path_prefix: str = ""
    house_rules: tuple[Rules, ...] = ()
