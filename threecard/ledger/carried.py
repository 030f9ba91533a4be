from threecard.ledger.evidence import link_to as link_to
