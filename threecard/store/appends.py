from threecard.store.leaf_order import StoredAppend, all_appends

__all__ = ["StoredAppend", "all_appends"]
