from threecard.house.signing.witnesses import Publisher as Publisher
