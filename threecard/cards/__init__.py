"""The card game in memory. Below `CardGame`, a card is its text, such as `10H`."""
