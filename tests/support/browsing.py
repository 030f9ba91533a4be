"""Someone at the web page, in a browser context of their own."""

from contextlib import contextmanager
from hashlib import sha256

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.forger import canonical
from tests.support.tables import eventually

PATIENCE = 30_000
# Chromium is told that this name is loopback. It still treats it as plain HTTP from afar.
FAR_HOST = "cards.test"
PHONE = {"width": 360, "height": 640}
LAPTOP = {"width": 1280, "height": 800}
TOUCH = {"viewport": PHONE, "has_touch": True, "is_mobile": True}

_RANKS = {"A": "ace", "J": "jack", "Q": "queen", "K": "king"}
_SUITS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}

TICK_QUICK_PLAY = """
    if (location.protocol === "http:") localStorage.setItem("threecard/preferences/quick", "true")
"""
# The half second for which the page distrusts a tap passes ten times as fast, except while
# `tapTime` is set: then it stands still, and each tap is made at that time.
_QUICK_TAPS = """(() => {
    const wait = setTimeout;
    const stamp = Object.getOwnPropertyDescriptor(Event.prototype, "timeStamp");
    window.tapTime = null;
    window.setTimeout = (run, time) => {
        if (time !== 500) return wait(run, time);
        const timer = setInterval(() => {
            if (tapTime !== null) return;
            clearInterval(timer);
            run();
        }, time / 10);
        return timer;
    };
    Object.defineProperty(Event.prototype, "timeStamp", {
        get() { return tapTime ?? stamp.get.call(this) * 10; },
    });
})()"""
# Each look at the clock finds it a second later. A task of our own runs only if the page lets it.
_SLOW_MACHINE = """() => {
    let [now, shares] = [0, new Set()];
    performance.now = () => (now += 1000);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
        shares.add(document.querySelector("progress:not([hidden])")?.value);
        port2.postMessage(null);
    };
    port2.postMessage(null);
    window.recover = () => {
        delete performance.now;
        port1.close();
        return [...shares].filter(Boolean);
    };
}"""
# The choices change as others move, so they are read and pressed in one step.
_STAY_IN = """() => {
    const open = [...document.querySelectorAll(
        "button.action:not([hidden], [aria-disabled], [aria-busy])")];
    const named = (name) => open.find((each) => each.textContent.startsWith(name));
    ["Look", "Show", "Accept", "Play", "Raise", "Bet"].map(named).find(Boolean)?.click();
}"""


def spoken(card):
    return "joker" if card == "JK" else f"{_RANKS.get(card[:-1], card[:-1])} of {_SUITS[card[-1]]}"


def rehashed(events):
    """The events, numbered and chained again as a careful forger would."""
    head, lines = bytes(32), []
    for seq, event in enumerate(events, 1):
        record = {key: event[key] for key in ("at", "data", "game", "type")} | {"seq": seq}
        head = sha256(head + canonical(record).encode()).digest()
        lines.append(record | {"hash": head.hex()})
    return lines


class Visitor:
    """`mishaps` collects script errors, breaches of the security policy and requests elsewhere."""

    def __init__(self, browser, url, quick=True, **options):
        self.url, self.mishaps, self.posts = url, [], []
        self.context = browser.new_context(**{"reduced_motion": "reduce"} | options)
        if quick:
            self.context.add_init_script(TICK_QUICK_PLAY)
            self.context.add_init_script(_QUICK_TAPS)
        self.context.set_default_timeout(PATIENCE)
        self.context.on("weberror", lambda error: self.mishaps.append(error.error.stack))
        self.context.on("console", self._note_message)
        self.context.on("request", self._note_request)
        self.page = self.context.new_page()

    def _note_message(self, message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.mishaps.append(message.text)

    def _note_request(self, request):
        if not request.url.removeprefix("blob:").startswith(self.url):
            self.mishaps.append(request.url)
        if request.method == "POST":
            self.posts.append(request.url.rpartition("/")[2])

    def go(self, route):
        self.page.goto(f"{self.url}/#/{route}")
        return self

    @property
    def game_id(self):
        self.page.wait_for_url("**/#/table/*")
        return int(self.page.url.rpartition("/")[2].partition("?")[0])

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        # Playwright waits for a disabled button, but not for a busy one, which ignores a press too.
        self.button(name).and_(self.page.locator(":not([aria-busy])")).click()

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(str(text))

    def region(self, name):
        return self.page.get_by_role("region", name=name)

    def seat(self, number):
        return self.page.get_by_role("group", name=f"Seat {number}", exact=True)

    def sit(self, name):
        self.type("Your name", name)
        self.press("Take a seat")
        expect(self.page.locator(".seat:has(.you) .name")).to_have_text(name)
        return self

    def remember(self, key, value):
        """Put something in the page's memory, as another tab would."""
        self.page.evaluate(
            """([key, value]) => {
                localStorage.setItem(`threecard/${key}`, JSON.stringify(value));
                dispatchEvent(new Event("storage"));
            }""",
            [key, value],
        )

    def host(self, table):
        """Go to a table that a test opened, as if this browser had."""
        self.remember(f"table/{table.id}/host-token", table.host_token)
        return self.go(f"table/{table.id}")

    def confirm(self, name):
        """Press a button that asks whether you are sure, and say yes."""
        self.page.once("dialog", lambda dialog: dialog.accept())
        self.press(name)

    @property
    def choices(self):
        """The buttons for the actions that may be taken just now."""
        return self.page.locator("button.action:visible:not([aria-disabled], [aria-busy])")

    def choose(self, action):
        self.choices.filter(has_text=action).click()

    def play_out_the_round(self, look_around=lambda: None):
        """Looks, and stays in to the end by the quickest way."""
        over = self.page.locator(".felt.scored")
        while True:
            expect(self.choices.or_(over).first).to_be_visible()
            look_around()
            if over.count():
                return
            self.page.evaluate(_STAY_IN)

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(text)

    def is_warned(self, text):
        expect(self.page.get_by_role("alert").filter(has_text=text).first).to_be_visible()

    def is_not_warned(self):
        expect(self.page.locator("[role=alert]:not(:empty)")).to_have_count(0)

    def has_checks(self, *states):
        """Of the chain, the commitments, the shuffle and so on, as far as `states` go."""
        checks = self.page.get_by_role("list", name="Checked in this browser")
        for place, state in enumerate(states):
            expect(checks.locator("em").nth(place)).to_have_text(state)
        ticked = self.page.locator("main li", has_text="✓")
        expect(ticked.filter(has_not=self.page.locator("em", has_text="passed"))).to_have_count(0)

    def hands(self):
        return self.page.evaluate(
            """[...document.querySelectorAll(".seat[aria-label^=Seat]")]
                .sort((a, b) => a.ariaLabel.slice(5) - b.ariaLabel.slice(5))
                .map((seat) => [...seat.querySelectorAll(".card")].map((card) => card.ariaLabel))"""
        )

    def sees_round(self, game, number):
        """The felt shows this round of the API's `game`."""
        result = game["rounds"][number - 1]
        expect(self.page.locator(".caption .round")).to_contain_text(f"Round {number} of")
        expect(self.page.locator(".caption .why")).not_to_be_empty()
        expect(self.page.locator(".caption .pot")).to_have_count(0)
        expect(self.page.locator(".seat .back")).to_have_count(0)
        assert self.hands() == [list(map(spoken, hand)) for hand in result["hands"]]
        winners = self.page.locator(".winner .number").all_text_contents()
        assert sorted(map(int, winners)) == result["winners"]
        for winner in result["winners"]:
            expect(self.seat(winner)).to_contain_text(result["categories"][winner - 1])

    def stop_the_clock(self):
        """From now on the page's timers run only by `page.clock.run_for`. Stopping it fires any
        that are being set, such as a stream's watchdog, so a table to follow is opened later."""
        self.page.clock.install(time=0)
        self.page.clock.pause_at(86_400)
        return self

    def waits_for(self, condition):
        """Handlers of routes and dialogs run only while Playwright is being called."""
        return eventually(lambda: self.page.wait_for_timeout(0) or condition())

    @contextmanager
    def checking_slowly(self):
        """Gives a list, which afterwards has each share that a progress bar showed."""
        shares = []
        self.page.evaluate(_SLOW_MACHINE)
        try:
            yield shares
        finally:
            shares += self.page.evaluate("recover()")

    def tap_twice(self, locator, gap):
        """Two taps on one spot, `gap` milliseconds apart, whatever comes to lie there.

        The page measures just that gap, even if a busy machine takes longer between them.
        """
        locator.click(trial=True)
        self.page.wait_for_timeout(500)  # No earlier tap makes a pair with the first.
        box = locator.bounding_box()
        spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.evaluate("tapTime = new Event('tap').timeStamp")
        self.page.touchscreen.tap(*spot)
        self.page.wait_for_timeout(gap)
        self.page.evaluate("gap => tapTime += gap", gap)
        self.page.touchscreen.tap(*spot)
        self.page.evaluate("tapTime = null")

    def is_accessible(self):
        results = Axe().run(self.page)
        assert not results.violations_count, results.generate_report()

    def has_the_table_in_view(self):
        """Every hand, the caption and the moves are on the screen, with nothing over them."""
        clear = self.page.evaluate(
            """[...document.querySelectorAll(".seat .hand, .caption, .moves")].map((node) => {
                const { x, y, width, height } = node.getBoundingClientRect();
                const met = document.elementFromPoint(x + width / 2, y + height - 6);
                return node.contains(met) && x >= 0 && y >= 0 && x + width <= innerWidth;
            })"""
        )
        assert clear and all(clear) and self.page.evaluate("scrollY") == 0

    def fits_the_screen(self):
        return self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
