"""Tables of format 2 at which players sign, dawdle, leave, and try moves that may be refused."""

from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.forger import canonical
from tests.support.tables import RANKS, commitment
from threecard import ThreecardError
from threecard.games import commands
from threecard.house import clock
from threecard.house.plans import TableTerms, plan_games
from threecard.house.tables.requests import MakeMove, OpenTable

PLAYS = ["teen-patti", "brag", "three-card-poker", "showdown"]
_CATEGORIES = ["straight flush", "three of a kind", "straight", "flush", "pair"]
_KEENNESS = {"sideshow": 6, "accept": 2, "bet": 3, "fold": 0.4}
_A_DAY = 86_400_000


def random_rules(random):
    return {
        "name": "drawn",
        "categories": [*random.sample(_CATEGORIES, random.randint(0, 5)), "high card"],
        "ranks": random.sample(RANKS, 13) if random.random() < 0.3 else RANKS,
        "ace_low_straight": random.choice(["none", "lowest", "second", "highest"]),
        "top_triple": random.choice([None, *RANKS[:3]]),
        "wild": random.sample(RANKS, random.choice([0, 0, 1, 4])),
    }


def random_settings(random, play):
    settings = {"play": play, "players": random.randint(2, 6), "decks": random.choice([1, 1, 8])}
    if play == "three-card-poker":
        return settings | {"players": random.randint(1, 4), "chips": random.choice([2, 9, 500])}
    settings |= {
        "rules": random_rules(random) | {"lowest_wins": random.random() < 0.3},
        "hand_size": random.choice([3, 3, 5]),
        "jokers": random.choice([0, 0, 8]),
    }
    if play == "showdown":
        return settings
    boot = random.choice([1, 3])
    chips, limit = random.choice([1, 3, 7, 20, 300, 300]), random.choice([2, 16, 64, 1024, 1024])
    return settings | {"boot": boot, "chips": boot * chips, "pot_limit": boot * limit}


class RandomTable:
    """`views` has the house's view of the game after each append. `mishaps` is how often a move
    is not the awaited one, and `signers` how often a seat has a key."""

    def __init__(self, house, random, mishaps=0.15, signers=0.7, **settings):
        self.house, self.random, self.mishaps, self.signers = house, random, mishaps, signers
        self.keys, self.seeds, self.views = {}, {}, []
        plan = plan_games(1, TableTerms(60, 600, False), **settings).plan
        self._ask(OpenTable(plan, "here", 10**6, 10**6))
        self.origin = house.key().partition("+")[0]
        self.first_hash = house.events(self.view.game)[0].hash

    def _ask(self, request):
        [answer] = self.house.transact([request])
        if isinstance(answer, ThreecardError):
            return None
        assert not isinstance(answer, Exception), repr(answer)
        self.view = self.house.game(answer.game_id, from_round=-1)
        self.views.append(self.view)
        return answer

    def _move(self, move, later=0):
        return self._ask(MakeMove(self.view.game, move, clock.now() + later))

    def signed(self, key, kind, seen=None, /, **data):
        if key is None:
            return {}
        seen = seen or self.view.head
        signed = {"data": data | {"seen": seen}, "game": self.view.game, "origin": self.origin}
        message = f"threecard-move-v2\n{canonical(signed | {'type': kind})}"
        return {"seen": seen, "signature": key.sign(message.encode()).hex()}

    def _seat_move(self, move, kind, player, also_signed=None, **data):
        data |= {"player": player, "round": self.view.round}
        signature = self.signed(self.keys[player], kind, **data, **also_signed or {})
        return self._move(move(**data, **signature))

    def join(self, name=None, signs=True):
        name, salt = name or f"Seat {len(self.keys) + 1}", self.random.randbytes(16)
        key = Ed25519PrivateKey.from_private_bytes(self.random.randbytes(32)) if signs else None
        fields = {"name": name, "play": self.view.play, "bot": False}
        if key:
            public, hashed = key.public_key().public_bytes_raw(), sha256(salt + name.encode())
            data = {"name": hashed.hexdigest(), "bot": False, "key": public.hex()}
            fields |= {"key": public.hex(), "salt": salt.hex()}
            fields |= self.signed(key, "PlayerJoined", self.first_hash, **data)
        if answer := self._move(commands.Sit(**fields)):
            self.keys[answer.player] = key

    def commit(self, player):
        seed, wagers = self.random.randbytes(32).hex(), {}
        if self.view.play == "three-card-poker":
            wagers = {"ante": self.random.choice([1, 4]), "pair_plus": self.random.choice([0, 1])}
        if self._seat_move(
            commands.Commit, "SeedCommitted", player, commitment=commitment(seed), **wagers
        ):
            self.seeds[player] = seed

    def reveal(self, player):
        self._seat_move(
            commands.Reveal, "SeedRevealed", player, seed=self.seeds.get(player, "0" * 64)
        )

    def act(self, player, action=None):
        options = self.view.options or {"fold": 0}
        weights = [_KEENNESS.get(each, 1) for each in options]
        action = action or self.random.choices(list(options), weights)[0]
        turn, cost = 0 if action == "look" else self.view.turn or 1, options.get(action, 0)
        self._seat_move(
            commands.Act, "PlayerActed", player, {"cost": cost}, turn=turn, action=action
        )

    def look(self, player):
        self.act(player, "look")

    def leave(self, player):
        self._seat_move(commands.Leave, "PlayerLeft", player)

    def dawdle(self):
        self._move(commands.Expire(), later=_A_DAY)

    def step(self):
        view, random = self.view, self.random
        present = [seat.player for seat in view.seats if seat.state not in ("left", "removed")]
        blind = [player for player in present if not view.seats[player - 1].seen]
        if random.random() < (0.6 if len(present) < view.players else 0.02) or not present:
            self.join(signs=random.random() < self.signers)
        elif random.random() < self.mishaps / (1 if view.phase == "act" else 3):
            self._mishap(random.choice(present))
        elif view.phase == "commit":
            self.commit(random.choice(present))
        elif view.phase == "reveal":
            self.reveal(random.choice(view.waiting_for))
        elif blind and view.boot and random.random() < 0.6:
            self.look(random.choice(blind))
        else:
            self.act(view.waiting_for[0])

    def _mishap(self, player):
        luck = self.random.random()
        committed = sum(seat.state == "committed" for seat in self.view.seats)
        if luck < 0.01:
            self._move(commands.Close())
        elif luck < 0.2:
            self.leave(player)
        elif luck < 0.4:
            self.random.choice([self.commit, self.reveal, self.act])(player)
        elif self.view.phase != "commit" or committed > 1 or luck > 0.98:
            self.dawdle()

    def play(self, most_steps=300):
        for _ in range(most_steps):
            if self.view.status == "open":
                self.step()
        return self
