from threecard.games.narration import events


def moments_of(game, rows):
    return events.moments_of(game.view(), rows)
