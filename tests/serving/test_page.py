"""The typing page, in the Chromium that is on the PATH."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import serving

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
VOICES = """
window.said = [];
window.SpeechSynthesisUtterance = function (text) { this.text = text; };
speechSynthesis.speak = ({ text, voice }) => said.push([text, voice.name]);
speechSynthesis.getVoices = () => [{ name: "cloud", lang: "en", localService: false },
  { name: "own", lang: "en", localService: true }];
"""

pytestmark = pytest.mark.skipif(not CHROMIUM and "CI" not in os.environ, reason="needs chromium on the PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser_and_url(model_path, tmp_path_factory):
    with (
        serving(model_path, "--profiles", tmp_path_factory.mktemp("profiles")) as (url, _),
        sync_playwright() as playwright,
    ):
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE), url


@pytest.fixture
def page(browser_and_url):
    browser, url = browser_and_url
    page, requests, errors = browser.new_page(viewport={"width": 320, "height": 640}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.add_init_script(VOICES)
    page.goto(url)
    expect(offers(page)).to_have_count(3)
    yield page
    page.close()
    assert not errors
    assert all(request.startswith(url) for request in requests)


def box(page):
    return page.get_by_label("Type here")


def offers(page):
    return page.locator(".offer")


def type_until_offered(page, text, word):
    """Waits for the answer to the last key, which the page then speaks."""
    with page.expect_response(
        lambda answer: answer.url.endswith("predict") and answer.request.post_data_json["text"].endswith(text)
    ):
        page.keyboard.type(text)
    expect(page.get_by_role("status")).to_contain_text(f"Suggestions: {word}")


def test_tab_takes_a_word_and_counts_the_keys(page):
    type_until_offered(page, "See you t", "tomorrow")
    expect(offers(page).first).to_have_accessible_name("tomorrow lexicon")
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
    first, second, *_ = (suggestion.word for suggestion in model.predict("😀 The cat w"))
    type_until_offered(page, "😀 The cat w", f"{first}, {second}")
    page.keyboard.press("Control+Shift+2") if way == "shortcut" else offers(page).nth(1).click()
    expect(box(page)).to_have_value(f"😀 The cat {second}!")
    expect(box(page)).to_be_focused()


def test_the_keyboard_can_leave_the_box_and_turn_on_the_colours(page, model):
    page.keyboard.type("See you zebra")
    for key in ("Escape", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Speak")).to_be_focused()
    page.get_by_label("Colour").press("Space")
    expect(box(page)).to_have_value("See you zebra")
    expect(page.locator(".word")).to_have_count(3)
    figures = page.locator(".word").evaluate_all(
        "words => words.map((word) => getComputedStyle(word, '::after').content)"
    )
    assert figures == [f'"{row.bits:.0f}"' for row in model.score("See you zebra")]
    expect(page.locator("#legend")).to_be_visible()
    shades = page.locator(".word").evaluate_all("words => words.map((word) => getComputedStyle(word).backgroundColor)")
    assert shades[1] != shades[2]


def test_an_input_method_keeps_its_keys(page):
    method = page.context.new_cdp_session(page)
    method.send("Input.imeSetComposition", {"text": "ni", "selectionStart": 2, "selectionEnd": 2})
    expect(page.get_by_role("status")).to_contain_text("Suggestions: ni")
    page.keyboard.press("Control+Shift+1")
    expect(box(page)).to_have_value("ni")
    method.send("Input.insertText", {"text": "你"})
    expect(box(page)).to_have_value("你")


def test_markup_stays_text_and_a_phone_needs_no_sideways_scrolling(page):
    text = "<img src=x onerror=alert(1)><b>bold</b> " + "long" * 40
    box(page).fill(text)
    page.get_by_label("Colour").check()
    expect(page.locator(".word").last).to_contain_text("long" * 40)
    expect(offers(page).first).to_contain_text("long" * 40)
    assert page.locator("img, b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_lost_server_is_reported_and_the_text_stays(page):
    page.route("**/predict", lambda route: route.abort())
    page.keyboard.type("See")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(box(page)).to_have_value("See")


def test_a_server_that_hangs_is_reported(page):
    page.evaluate(
        "{ const timeout = AbortSignal.timeout; AbortSignal.timeout = () => timeout.call(AbortSignal, 200); }"
    )
    held = []
    page.route("**/predict", lambda route: held.append(route))
    page.keyboard.type("S")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.unroute_all(behavior="ignoreErrors")


def test_a_word_that_is_clicked_ends_a_composition(page):
    page.keyboard.type("See you ")
    method = page.context.new_cdp_session(page)
    method.send("Input.imeSetComposition", {"text": "tomo", "selectionStart": 4, "selectionEnd": 4})
    expect(offers(page).first).to_contain_text("tomorrow")
    page.wait_for_load_state("networkidle")
    expect(page.get_by_role("status")).to_have_text("Suggestions: tomorrow")
    offers(page).first.click()
    expect(box(page)).to_have_value("See you tomorrow ")


def test_the_live_region_speaks_after_a_pause_and_not_at_every_key(page):
    expect(page.get_by_role("status")).to_contain_text("Suggestions")
    page.clock.install(time=0)
    page.clock.pause_at(1)
    before = page.get_by_role("status").text_content()
    page.keyboard.type("See you tomo")
    expect(offers(page)).to_have_text(["tomorrow lexicon"])
    expect(page.get_by_role("status")).to_have_text(before)
    page.clock.run_for(500)
    expect(page.get_by_role("status")).to_have_text("Suggestions: tomorrow")


@pytest.mark.parametrize(
    ("typed", "expected"), [(" x", "tomorrow x"), ("'s", "tomorrow's"), ("-", "tomorrow-"), ("%", "tomorrow%")]
)
def test_a_key_after_a_taken_word_joins_it(page, typed, expected):
    type_until_offered(page, "See you t", "tomorrow")
    page.keyboard.press("Tab")
    page.keyboard.type(typed)
    expect(box(page)).to_have_value("See you " + expected)


def test_a_word_replaces_the_one_that_the_cursor_is_in(page):
    page.keyboard.type("ow")
    page.keyboard.press("Home")
    type_until_offered(page, "See you tomor", "tomorrow")
    page.keyboard.press("Tab")
    expect(box(page)).to_have_value("See you tomorrow ")


@pytest.mark.parametrize("typed", ["See you tom", "See you "])
def test_undo_gives_back_the_letters_the_cursor_and_the_count(page, typed):
    type_until_offered(page, typed, "tomorrow")
    page.keyboard.press("Tab")
    expect(box(page)).to_have_value("See you tomorrow ")
    page.keyboard.press("Control+z")
    expect(page.locator("#saved")).to_have_text("0")
    page.keyboard.type("x")
    expect(box(page)).to_have_value(typed + "x")


def test_a_double_click_takes_one_word(page):
    type_until_offered(page, "See y", "you")
    page.mouse.move(*(offers(page).first.bounding_box()[axis] + 9 for axis in "xy"))
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(offers(page).first).to_contain_text("tomorrow")
    expect(box(page)).to_have_value("See you ")


def test_the_box_scrolls_to_a_taken_word_and_a_reload_keeps_the_draft(page):
    box(page).fill("See you tomorrow, Anna!\n" * 30)
    type_until_offered(page, "See you t", "tomorrow")
    box(page).evaluate("box => (box.scrollTop = 0)")
    offers(page).first.click()
    assert box(page).evaluate("box => box.scrollHeight - box.scrollTop - box.clientHeight") < 20
    page.reload()
    expect(box(page)).to_have_value("See you tomorrow, Anna!\n" * 30 + "See you tomorrow ")


def test_a_finished_message_is_learned_offered_shown_and_forgotten(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    box(page).fill(said := "Please bring my inhaler.")
    for name in ("Speak", "Copy"):
        page.get_by_role("button", name=name).click()
    expect(page.locator("#notice")).to_have_text("Copied.")
    assert page.evaluate("async () => [said, await navigator.clipboard.readText()]") == [[[said, "own"]], said]
    box(page).press("Control+Enter")
    expect(box(page)).to_have_value("")
    expect(offers(page).last).to_have_text(said + " phrase")
    page.keyboard.press("Control+Shift+3")
    expect(box(page)).to_have_value(said + " ")
    stored = "async () => (await fetch('profile', {headers: {Authorization: 'Bearer ' + localStorage.token}})).json()"
    assert page.evaluate(stored)["sentences"] == {said: 1}
    page.get_by_text("What it has learned", exact=True).click()
    page.get_by_role("button", name="Forget " + said).click()
    expect(page.get_by_role("button", name="Forget " + said)).to_have_count(0)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Erase").click()
    expect(page.locator("#entries")).to_have_text("Nothing.")


def test_a_message_from_a_pause_is_neither_learned_nor_kept(page):
    page.get_by_role("switch").uncheck()
    box(page).fill("my secret")
    page.get_by_role("switch").check()
    box(page).press("s")
    assert "secret" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    page.get_by_role("button", name="Done").click()
    expect(box(page)).to_have_value("")
    assert page.evaluate("localStorage.token") is None


def test_a_suggestion_can_be_blocked_and_allowed_again(page):
    type_until_offered(page, "See you ", "tomorrow")
    page.get_by_role("button", name="Never suggest tomorrow", exact=True).click()
    expect(offers(page).first).not_to_contain_text("tomorrow")
    page.get_by_text("What it has learned", exact=True).click()
    page.get_by_role("button", name="Allow tomorrow").click()
    expect(offers(page).first).to_contain_text("tomorrow")


def test_the_surprisal_view_keeps_each_line_in_its_direction_and_says_what_it_cuts(page):
    box(page).fill("x " * 10_000 + "\nשלום עולם 12\nso 👨\u200d👩\u200d👧")
    page.get_by_label("Colour").check()
    expect(page.locator(".word").last).to_have_text("👨\u200d👩\u200d👧")
    expect(page.locator("#cut")).to_be_visible()
    # In one call, since the view may be drawn again at any time.
    lefts = page.evaluate("[...document.querySelectorAll('.word')].slice(-5).map(own => own.getBoundingClientRect().x)")
    assert lefts[0] > lefts[1] > lefts[2]
    assert lefts[3] < lefts[4]
