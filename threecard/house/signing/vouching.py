from typing import Any

from threecard.audit.verify import read_policy


class Voucher:
    def __init__(self, database: Any, signer: Any, may_be_a_copy: bool) -> None:
        self._signer, self.key = signer, signer.key

    def checkpoint(self, start_over: bool, policy: Any) -> Any:
        return self._signer.checkpoint(start_over, read_policy(policy))

    def receipt(self, game_id: int, policy: Any) -> Any:
        return self._signer.receipt(game_id, lambda: self.checkpoint(False, policy))

    def add_to(self, anchors: Any) -> Any:
        return self._signer.memory.anchors(anchors), []
