import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.betting_tables import BettingTable
from tests.support.browsing import FAR_HOST, PATIENCE, Visitor
from tests.support.needs import lacking
from tests.support.shared_servers import shared_server

UNWANTED = [
    # Pages and a process that Chromium starts with each window, which double its cost.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"),
    # Playwright turns these off too, but our flag replaces its own.
    *("PaintHolding", "OptimizationHints", "MediaRouter", "LensOverlay", "HttpsUpgrades"),
    *("NetworkTimeServiceQuerying", "AvoidUnnecessaryBeforeUnloadCheckSync"),
]
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    f"--disable-features={','.join(UNWANTED)}",
    f"--host-resolver-rules=MAP {FAR_HOST} 127.0.0.1",
]


# Playwright keeps an event loop running in this thread, so it must not outlive these tests.
@pytest.fixture(scope="package")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        lacking("Chromium is not installed: it was not found on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    flags = "--rate-limit", 0, "--allow-host", FAR_HOST, "--public"
    with shared_server(folder, *flags) as server:
        yield server


@pytest.fixture
def visit(browser, site):
    """Opens a route in a browser context of its own: `visit("table/3")`."""
    visitors = []

    def open_page(route="", url=site.url, **options):
        visitors.append(Visitor(browser, url, **options))
        return visitors[-1].go(route)

    yield open_page
    for visitor in visitors:
        visitor.context.close()
    for visitor in visitors:
        assert visitor.mishaps == []


@pytest.fixture
def betting(site, visit):
    """Ann has the first turn of a round of Teen Patti against Bob."""
    table = BettingTable(site.http, rounds=3)
    ann = visit(f"table/{table.id}").sit("Ann")
    table.seat("Bob")
    table.deal(ann)
    ann.sees("Your turn.")
    return table, ann
