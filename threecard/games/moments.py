from threecard.games.narration.events import Moment as Moment
