from threecard.server.packing import verifier_page

__all__ = ["verifier_page"]
