"""The dashboard, in a real browser."""

from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

import polyarm as pa
from benchmarks.service.rig import Server
from polyarm.service.storage.keys import add_key
from polyarm.service.storage.schema import open_database

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as launched:
        yield launched


@pytest.fixture
def page(browser):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        opened, faults = context.new_page(), []
        opened.on("pageerror", faults.append)
        opened.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        opened.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield opened
        assert faults == []


def test_an_experiment_is_created_and_its_snippet_works(page, file, serve):
    page.goto(serve(file))
    page.get_by_label("Name").fill("checkout")
    page.get_by_label("Arms", exact=False).first.fill("Buy\nBuy")
    page.get_by_role("button", name="Create experiment").click()
    expect(page.get_by_text("Arms must differ")).to_be_visible()
    page.get_by_label("Arms", exact=False).first.fill("Buy\nAdd to basket\n")
    page.get_by_role("button", name="Create experiment").click()
    expect(page.get_by_role("heading", name="Waiting for traffic")).to_be_visible()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    exec(page.evaluate("navigator.clipboard.readText()"), {})
    expect(page.get_by_text("1 settled and counted")).to_be_visible()


def test_names_stay_text_and_a_phone_needs_no_sideways_scrolling(page, file, serve, reach, feed):
    rates = {"<b>bold</b>": 0.9, "007": 0.1, "7": 0.1, "$5 or $10 " + "x" * 200: 0.1}
    address = serve(file)
    experiment = reach(address).create("e", list(rates), pa.Uniform())
    feed(experiment, rates, rounds=10)
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"{address}/#/e")
    expect(page.get_by_role("heading", name="Winner: <b>bold</b>")).to_be_visible()
    assert page.locator(".arms tbody th").all_text_contents() == list(rates)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.get_by_role("button", name="Conclude").click()
    expect(page.get_by_text("all traffic now goes to <b>bold</b>")).to_be_visible()
    assert experiment.decide().arm == "<b>bold</b>"
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert len(download.value.path().read_text().splitlines()) == 1002


def test_an_alarm_is_shown(page, file, serve, reach, clock):
    reach(file).create("e", 2, wait=1).decide_many(3000)
    clock.advance(1)
    page.goto(f"{serve(file)}/#/e")
    expect(page.get_by_text("No reward has come in time")).to_be_visible()


def test_the_demo_is_labelled_and_learns_and_stale_figures_say_so(page, file):
    with Server(file, True) as server:
        page.goto(f"{server.address}/#/demo")
        expect(page.get_by_text("Simulated visitors.")).to_be_visible()
        expect(
            page.get_by_role("row", name="sold out twice")
            .get_by_text("Leader")
            .or_(page.get_by_text("Winner: The coat"))
            .first
        ).to_be_visible()
        expect(page.get_by_role("img", name="share of traffic")).to_be_visible()
    expect(page.get_by_text("This page is not up to date")).to_be_visible()


def test_a_server_with_keys_asks_for_one(page, file, serve):
    with closing(open_database(file)) as database:
        key = add_key(database, "manager", "read")
    page.goto(serve(file))
    page.get_by_label("API key").fill("wrong")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("needs a valid API key")).to_be_visible()
    page.get_by_label("API key").fill(key)
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("There are none yet")).to_be_visible()


def test_the_api_page_is_drawn_from_openapi(page, file, serve):
    page.goto(f"{serve(file)}/docs")
    page.get_by_text("POST /v1/experiments/{name}/rewards", exact=True).click()
    expect(page.get_by_text("The decision's id.").first).to_be_visible()


def test_an_open_catalogue_shows_its_gain_and_leading_items(page, file, serve, reach):
    address, items = serve(file), ["<b>bold</b>", "plain", 7]
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(address)
    page.get_by_label("Name").fill("shop")
    page.get_by_role("button", name="Create experiment").click()
    expect(page.get_by_role("heading", name="Waiting for traffic")).to_be_visible()
    exec(page.locator("pre").text_content(), {})
    shop = reach(address).experiment("shop")
    for _ in range(20):
        shown = [each for slate in shop.decide_many(100, items, n=2) for each in slate]
        shop.reward_many([each.id for each in shown], [each.arm == items[0] for each in shown])
    expect(page.get_by_text("4,001 settled")).to_be_visible()
    expect(page.get_by_role("heading", name="Better than a random choice")).to_be_visible()
    expect(page.get_by_text("Relative gain")).to_be_visible()
    assert page.locator(".arms tbody th").first.text_content() == items[0]
    assert page.locator(".actions button").all_text_contents() == ["Download"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
