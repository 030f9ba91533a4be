from threecard.cli.story import say_game as say_game
from threecard.cli.story import say_story as say_story
