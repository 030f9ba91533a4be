"""The page looks after its connection: slow answers, dead streams, proxies, tabs and restarts."""

import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from playwright.sync_api import expect

from tests.support.betting_tables import BettingTable
from tests.support.needs import lacking
from tests.support.tables import eventually

BUFFERING = """
daemon off; pid {folder}/pid; events {{}}
http {{
    access_log off; {places}
    server {{
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass http://127.0.0.1:{backend};
            proxy_set_header Host $http_host;
            proxy_ignore_headers X-Accel-Buffering;
        }}
    }}
}}
"""
# Each stream that is open when `kill()` is called goes silent, with no error.
MORTAL_STREAMS = """
    const [realFetch, streams] = [fetch, []];
    window.kill = () => streams.forEach((stream) => (stream.isDead = true));
    window.fetch = async (url, options) => {
        const response = await realFetch(url, options);
        if (!String(url).includes("/stream")) return response;
        const stream = streams[streams.push({}) - 1];
        const transform = (chunk, out) => stream.isDead || out.enqueue(chunk);
        return new Response(response.body.pipeThrough(new TransformStream({ transform })));
    };
"""
# A headless browser shows every tab. A hidden one draws no frames.
HIDE = """() => {
    Object.defineProperty(document, "hidden", { value: true, configurable: true });
    window.requestAnimationFrame = () => 0;
    document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
}"""


@pytest.fixture
def buffering_proxy(site):
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    # Not under pytest's folder, which nginx's workers may not enter.
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        places = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        settings = Path(folder, "nginx.conf")
        settings.write_text(
            BUFFERING.format(folder=folder, places=places, port=port, backend=site.port)
        )
        command = [program or lacking("nginx is not installed"), "-c", settings, "-e", "stderr"]

        def is_up():
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return True

        with subprocess.Popen(command) as nginx:
            try:
                eventually(is_up)
                yield f"http://127.0.0.1:{port}"
            finally:
                nginx.terminate()


def test_behind_a_buffering_proxy_the_page_polls_and_plays_in_time(site, visit, buffering_proxy):
    table = BettingTable(site.http, timeout=30)
    ann, asked = visit("nowhere", url=buffering_proxy), []
    ann.page.on("request", lambda request: asked.append(request.url))
    ann.go(f"table/{table.id}").sit("Ann")
    table.seat("Bob")
    table.deal(ann)
    ann.choose("Bet 10")
    ann.sees("Bob to play.")
    streams = sum("/stream" in url for url in asked)
    table.act("Bob", "raise")
    expect(ann.page.locator(".status")).to_contain_text("Your turn.", timeout=4000)
    assert any("wait=2" in url for url in asked)
    assert sum("/stream" in url for url in asked) == streams
    assert table.data_of("DeadlineMissed") == []
    ann.is_not_warned()


def test_a_stream_that_dies_silently_is_replaced_on_waking_and_else_in_seconds(site, visit):
    table = BettingTable(site.http, players=5)
    watcher = visit("nowhere")
    watcher.context.add_init_script(MORTAL_STREAMS)
    watcher.page.reload()
    watcher.stop_the_clock().go(f"table/{table.id}").sees("Waiting for 2 more players.")
    send = "(type) => document.dispatchEvent(new Event(type, { bubbles: true }))"
    awakenings = {
        "Ann": lambda: watcher.page.evaluate(send, "online"),
        "Bob": lambda: watcher.page.evaluate(send, "visibilitychange"),
        "Cy": lambda: watcher.page.clock.run_for(5000),
    }
    for name, wake in awakenings.items():
        table.seat(f"Before {name}")
        table.move(f"Before {name}", "leave")
        watcher.page.clock.run_for(100)
        watcher.sees(f"Before {name}")
        watcher.page.evaluate("kill()")
        table.seat(name)
        expect(watcher.region("Score").get_by_text(name, exact=True)).to_have_count(0)
        wake()
        watcher.waits_for(
            lambda name=name: (
                watcher.page.clock.run_for(20)
                or watcher.region("Score").get_by_text(name, exact=True).count()
            )
        )
    watcher.is_not_warned()


def test_a_tab_in_the_background_deals_reveals_and_calls_its_player(betting):
    table, ann = betting
    ann.choose("Fold")
    ann.sees("Bob wins")
    ann.page.evaluate(HIDE)
    table.deal()
    table.act("Bob", "bet")
    ann.waits_for(lambda: ann.page.title().startswith("Your turn"))
    assert [seed["player"] for seed in table.data_of("SeedRevealed")].count(1) == 2


def test_the_clock_stops_with_the_server_and_the_round_goes_on_after(serve, visit, tmp_path):
    server = serve(str(tmp_path / "store.db"))
    table = BettingTable(server.http)
    ann = visit(f"table/{table.id}", url=server.url).sit("Ann")
    table.seat("Bob")
    table.deal(ann)
    clock = ann.page.get_by_role("timer")
    expect(clock).to_contain_text("Time left")
    server.kill()
    expect(clock).to_contain_text("The clock has stopped")
    ann.choose("Bet 10")
    ann.is_warned("The server cannot be reached.")
    server.start()
    ann.sees("Bob to play.")
    expect(clock).to_contain_text("Time left")
    ann.is_not_warned()


def test_a_seat_whose_answer_was_lost_is_found_again_after_a_reload(site, visit):
    table = BettingTable(site.http)
    ann = visit(f"table/{table.id}")

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    ann.page.route("**/seats", lambda route: route.abort())
    ann.page.route("**/seats", lose_the_answer, times=1)
    ann.type("Your name", "Ann")
    ann.press("Take a seat")
    ann.is_warned("The server cannot be reached. Trying again")
    ann.page.goto("about:blank")
    ann.page.unroute_all(behavior="ignoreErrors")
    ann.go(f"table/{table.id}")
    expect(ann.seat(1)).to_contain_text("you")
    assert table.game()["names"] == ["Ann"]


def test_two_tabs_of_one_browser_share_the_seat_and_raise_no_alarm(site, visit):
    table = BettingTable(site.http, play="showdown", players=3, rounds=3)
    ann = visit("nowhere").host(table)
    tabs = [ann.page, ann.context.new_page()]
    ann.page = tabs[1]
    ann.go(f"table/{table.id}").sit("Ann")
    ann.page = tabs[0]
    expect(ann.seat(1)).to_contain_text("Ann")  # Until then this tab counts three empty seats.
    ann.press("Fill the seats with bots")
    ann.press("Deal")
    for ann.page in tabs:
        ann.sees("The game is over.")
        ann.sees_round(table.game(), 3)
        ann.is_not_warned()
    assert ann.posts.count("seats") == 1


def test_a_seventh_tab_still_deals_and_the_first_still_follows(site, visit):
    tables = [BettingTable(site.http, "Bob") for _ in range(7)]
    ann = visit(f"table/{tables[0].id}")
    first = ann.page
    for table in tables[1:]:
        ann.sees("Waiting for 1 more player.")
        ann.page = ann.context.new_page()
        ann.go(f"table/{table.id}")
    ann.sit("Ann").press("Deal")
    ann.sees("Waiting for Bob to be dealt in.")
    tables[0].seat("Cy")
    expect(first.locator("main")).to_contain_text("Waiting for Bob and Cy to be dealt in.")


def withhold_answers(visitor, route):
    """The server takes the moves. Gives a list of calls, each of which lets one answer through."""
    held = []

    def hold(request):
        response = request.fetch()
        held.append(lambda: request.fulfill(response=response))

    visitor.page.route(f"**/{route}", hold)
    return held


@pytest.mark.parametrize("route", ["commit", "reveal"])
def test_the_next_round_is_dealt_without_the_last_ones_answers(site, visit, route):
    table = BettingTable(site.http, play="showdown", rounds=2)
    ann = visit(f"table/{table.id}").sit("Ann")
    withhold_answers(ann, route)
    table.host("bots", count=1)
    ann.press("Deal")
    expect(ann.page.locator("main")).to_contain_text("The game is over.")
    ann.sees_round(table.game(), 2)
    ann.is_not_warned()


def test_a_turn_is_taken_without_the_last_ones_answer(betting):
    table, ann = betting
    withhold_answers(ann, "act")
    ann.choose("Bet 10")
    ann.sees("Bob to play.")
    table.act("Bob", "bet")
    ann.choose("Bet 10")
    ann.sees("Pot 50")
    ann.is_not_warned()


def test_a_late_answer_does_not_let_the_next_move_be_sent_twice(betting):
    table, ann = betting
    answers = withhold_answers(ann, "act")
    ann.choose("Look")
    ann.sees("You hold")
    unsent = []
    ann.page.route("**/act", lambda request: unsent.append(request))
    ann.choose("Bet 20")
    ann.waits_for(lambda: unsent)
    answers[0]()
    ann.page.wait_for_function(
        """Object.entries(localStorage).some(
            ([key, note]) => key.includes("/look/") && note.includes("accepted"))"""
    )
    ann.page.keyboard.press("Enter")
    expect(ann.choices).to_have_count(0)
    unsent[0].continue_()
    ann.sees("Bob to play.")
    moves = {route.request.headers["idempotency-key"] for route in unsent}
    assert (len(moves), table.game()["turn"]) == (1, 2)


def test_a_move_that_its_round_overtook_does_not_hold_up_the_next(site, visit):
    table = BettingTable(site.http, players=3, rounds=2)
    ann = visit(f"table/{table.id}").sit("Ann")
    table.seat("Bob")
    table.seat("Cy")
    table.deal(ann)
    ann.choose("Bet 10")
    ann.sees("Bob to play.")
    ann.page.route("**/act", lambda request: None)
    ann.choose("Look")
    table.act("Bob", "fold")
    table.act("Cy", "fold")
    status = ann.page.locator(".status")
    expect(status).to_have_text("Waiting for Bob and Cy to be dealt in.")
    ann.is_not_warned()
