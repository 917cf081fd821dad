"""The typing page, in the Chromium that is on the PATH."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import serving

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

pytestmark = pytest.mark.skipif(not CHROMIUM and "CI" not in os.environ, reason="needs chromium on the PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser_and_url(model_path):
    with serving(model_path) as (url, _), sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE), url


@pytest.fixture
def page(browser_and_url):
    browser, url = browser_and_url
    page, requests, errors = browser.new_page(viewport={"width": 320, "height": 640}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(url)
    expect(page.get_by_role("button")).to_have_count(3)
    yield page
    page.close()
    assert not errors
    assert all(request.startswith(url) for request in requests)


def box(page):
    return page.get_by_label("Type here")


def type_until_offered(page, text, word):
    """Waits for the answer to the last key, which the page then speaks."""
    with page.expect_response(lambda answer: (answer.request.post_data_json or {}).get("text", "").endswith(text)):
        page.keyboard.type(text)
    expect(page.get_by_role("status")).to_contain_text(f"Suggestions: {word}")


def test_tab_takes_a_word_and_counts_the_keys(page):
    type_until_offered(page, "See you t", "tomorrow")
    expect(page.get_by_role("button").first).to_have_accessible_name("tomorrow lexicon")
    page.keyboard.press("Tab")
    expect(box(page)).to_have_value("See you tomorrow ")
    expect(page.locator("#saved")).to_have_text("7")
    page.keyboard.type(",")
    expect(box(page)).to_have_value("See you tomorrow,")
    expect(page.locator("#saved")).to_have_text("6")


@pytest.mark.parametrize("way", ["shortcut", "click"])
def test_any_word_can_be_taken_in_the_middle_of_a_text(page, model, way):
    page.keyboard.type("!")
    page.keyboard.press("Home")
    first, second, _ = (suggestion.word for suggestion in model.predict("😀 The cat w"))
    type_until_offered(page, "😀 The cat w", f"{first}, {second}")
    page.keyboard.press("Control+2") if way == "shortcut" else page.get_by_role("button").nth(1).click()
    expect(box(page)).to_have_value(f"😀 The cat {second}!")
    expect(box(page)).to_be_focused()


def test_the_keyboard_can_leave_the_box_and_turn_on_the_colours(page, model):
    page.keyboard.type("See you zebra")
    for key in ("Escape", "Tab", "Space"):
        page.keyboard.press(key)
    expect(box(page)).to_have_value("See you zebra")
    expect(page.locator(".bits")).to_have_text([f"{row.bits:.0f}" for row in model.score("See you zebra")])
    shades = page.locator(".word").evaluate_all("words => words.map((word) => getComputedStyle(word).backgroundColor)")
    assert shades[1] != shades[2]


def test_an_input_method_keeps_its_keys(page):
    method = page.context.new_cdp_session(page)
    method.send("Input.imeSetComposition", {"text": "ni", "selectionStart": 2, "selectionEnd": 2})
    expect(page.get_by_role("status")).to_contain_text("Suggestions: ni")
    page.keyboard.press("Control+1")
    expect(box(page)).to_have_value("ni")
    method.send("Input.insertText", {"text": "你"})
    expect(box(page)).to_have_value("你")


def test_markup_stays_text_and_a_phone_needs_no_sideways_scrolling(page):
    text = "<img src=x onerror=alert(1)><b>bold</b> " + "long" * 40
    box(page).fill(text)
    page.get_by_role("checkbox").check()
    expect(page.locator(".word").last).to_contain_text("long" * 40)
    expect(page.get_by_role("button").first).to_contain_text("long" * 40)
    assert page.locator("img, b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_lost_server_is_reported_and_the_text_stays(page):
    page.route("**/predict", lambda route: route.abort())
    page.keyboard.type("See")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(box(page)).to_have_value("See")
