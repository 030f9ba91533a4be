"""The page's checker, called in a real browser."""

import json
from base64 import b64encode
from contextlib import closing, contextmanager
from copy import copy, deepcopy
from dataclasses import replace
from io import BytesIO

from tests.audit.forgery.test_mutated_files import slots
from tests.support.forger import lines_of
from threecard import verify

_ODD_VALUES = [None, True, -1, 0, 1, 2, 3, 7, 2**31, "", "AS", "JK", "0" * 64, "é", [], [1], {}]

_RECEIPTS = """async (m, [files, keyText]) => {
    const { verifierKey } = await import("./static/proof/checkpoints.js");
    const verdicts = [];
    for (const file of files) {
        const bytes = Uint8Array.from(atob(file), (char) => char.charCodeAt(0));
        const receipt = await m.Receipt.checked(bytes, keyText && verifierKey(keyText));
        verdicts.push(receipt.fault ?? (receipt.isOfLaterFormat ? { title: "later" } : null));
    }
    return verdicts;
}"""

_ACCOUNTS = """async (m, games) => {
    const plain = (_, value) => (value instanceof Map ? Object.fromEntries(value) : value);
    const accounts = [];
    for (const [origin, events] of games) {
        const checks = new m.Checks(events[0].game, origin);
        for (const event of events) checks.add(event);
        checks.finish();
        await checks.settle();
        const { rounds, ending } = checks.account;
        accounts.push({ rounds, ending, fault: checks.fault ?? null });
    }
    return JSON.parse(JSON.stringify(accounts, plain));
}"""


class SecondOpinion:
    def __init__(self, page):
        self.page = page

    def call(self, module, function, value):
        """Runs a function of a module's exports `m` and a value `x`. Both ways go as JSON text."""
        script = f"""async (x) => JSON.stringify(
            await ({function})(await import("./static/{module}"), JSON.parse(x)))"""
        return json.loads(self.page.evaluate(script, json.dumps(value)))

    def faults(self, receipts, key=None):
        """For each receipt, its most telling fault or None."""
        files = [b64encode(receipt).decode() for receipt in receipts]
        return self.call("proof/receipt.js", _RECEIPTS, [files, key])

    def accounts(self, *exports):
        """What the checker makes of each game in these exports."""
        games = []
        for header, *lines in map(lines_of, exports):
            events = [line for line in lines if "data" in line]
            for game in sorted({event["game"] for event in events}):
                games.append([header["origin"], [each for each in events if each["game"] == game]])
        return self.call("proof/checks.js", _ACCOUNTS, games)

    def assert_agreement(self, receipts, key=None):
        """Both checkers pass each receipt, or both fail it at one event. Gives how many failed."""
        faults = self.faults(receipts, key)
        for receipt, fault in zip(receipts, faults, strict=True):
            findings = verify(BytesIO(receipt), key=key).findings
            about = fault, findings, receipt.splitlines()[-6:-1]
            assert bool(fault) == bool(findings), about
            if fault and fault["title"] != "later":
                assert fault.get("seq") == findings[0].seq, about
        return sum(map(bool, faults))


def unsigned(events):
    """The same game, as if no seat had a key. A change to a move then meets only the rules."""
    signing = ("key", "seen", "signature")
    return [
        replace(each, data={key: value for key, value in each.data.items() if key not in signing})
        for each in events
    ]


def receipt_of(log, events):
    log = copy(log)
    log.events = [*events[:-1], replace(events[-1], ends_append=True)]
    return log.receipt(events[0].game)


def with_a_stray_move(events, moves, random):
    """The game up to the end of some append, and then one of `moves`, made to fit its round."""
    end = random.choice([place for place, each in enumerate(events, 1) if each.ends_append])
    round = max(each.data.get("round", 1) for each in events[:end])
    fitting = {"round": round, "player": random.randint(1, 4)}
    move = random.choice(moves)
    data = {key: fitting.get(key, value) for key, value in move.data.items()}
    return [*events[:end], replace(move, game=events[0].game, data=data, texts=[])]


def with_a_change(events, random):
    """One random change. Most stop soon after it, so that what follows cannot give away a change
    that a checker let pass."""
    events = list(events)
    kind = random.choice(sorted({event.type for event in events}))
    at = random.choice([place for place, event in enumerate(events) if event.type == kind])
    event, other = deepcopy(events[at]), deepcopy(random.choice(events))
    way = random.choice(["value"] * 4 + ["key", "drop", "insert", "replace"])
    if way in ("value", "key") and event.data:
        container, key = random.choice(list(slots(event.data)))
        old = container[key]
        alike = [box[name] for each in events for box, name in slots(each.data) if name == key]
        near = [old - 1, old + 1] if type(old) is int else _ODD_VALUES
        container[key] = random.choice(random.choice([alike, near, _ODD_VALUES]))
        if way == "key":
            del container[key]
    events[at : at + 1] = {"drop": [], "insert": [other, event], "replace": [other]}.get(
        way, [event]
    )
    ends = [place for place, each in enumerate(events) if each.ends_append and place >= at]
    return events[: ends[0] + 1] if ends and random.random() < 0.8 else events


@contextmanager
def second_opinion(browser, url):
    with closing(browser.new_page()) as page:
        page.goto(f"{url}/healthz")
        yield SecondOpinion(page)
