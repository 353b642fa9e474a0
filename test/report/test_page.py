"""The review page in a real browser."""

import shutil
import threading

import pytest

pytest.importorskip("playwright")

from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from insulator_inspect.inspection.store import Store
from insulator_inspect.report.app import Desk, create_app

MARKUP = '<img src=x onerror="alert(1)">'
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, line):
    """Also holds that the page logs no error and asks for nothing from another host."""
    faults = []
    with Store(line.folder) as store, browser.new_page(viewport={"width": 1400, "height": 800}) as page:
        server = make_server("127.0.0.1", 0, create_app(Desk(store)), threaded=True)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        address = f"http://127.0.0.1:{server.port}/"
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
        try:
            page.goto(address)
            expect(page.locator("#map .leaflet-tooltip").first).to_be_attached()
            yield page
            assert faults == []
        finally:
            server.shutdown()


def decided(review):
    review.refresh()
    return {
        asset: (string.state, string.properties["severity"], string.properties.get("comment"))
        for asset, string in review.strings.items()
        if string.history
    }


def test_keys_typed_at_full_speed_reach_the_right_findings(page, review):
    page.keyboard.type("4cxn")
    page.keyboard.type("check clamp\nc")
    expect(page.locator("#tally")).to_have_text("0 to review · 2 confirmed · 1 rejected")
    assert decided(review) == {
        "gap": ("confirmed", "critical", ""),
        "chip": ("rejected", None, ""),
        "lost": ("confirmed", "low", "check clamp"),
    }


def test_a_comment_left_by_clicking_another_row_stays_with_its_own_finding(page, review):
    page.keyboard.type("nbird nest")
    page.locator(".row").nth(1).click()
    expect(page.locator("#title h2")).to_have_text("T1: broken")
    page.keyboard.press("k")
    expect(page.locator("#history")).to_contain_text("bird nest")
    assert decided(review) == {"gap": ("unreviewed", "high", "bird nest")}


def test_undo_returns_to_the_finding_and_works_after_a_reload(page):
    page.keyboard.type("xcz")
    expect(page.locator("#history .undone")).to_contain_text("Confirmed broken")
    page.reload()
    expect(page.locator("#badges")).to_contain_text("rejected")
    page.keyboard.press("z")
    expect(page.locator("#tally")).to_contain_text("3 to review")


def test_the_list_filters_and_sorts(page):
    defects = page.locator(".row > :nth-child(4)")
    expect(defects).to_have_text(["missing disc", "broken", "flashover"])
    page.select_option("[name=order]", "defect")
    expect(defects).to_have_text(["broken", "flashover", "missing disc"])
    page.fill("[name=tower]", "t1")
    expect(defects).to_have_text(["broken", "missing disc"])
    page.select_option("[name=severity]", "high")
    expect(defects).to_have_text(["missing disc"])
    page.select_option("[name=defect]", "broken")
    expect(page.locator("#title h2")).to_have_text("Nothing to show")


def test_a_missed_defect_is_boxed_on_a_string_with_nothing_flagged(page, review):
    page.select_option("[name=state]", "unflagged sound")
    expect(page.locator("#title h2")).to_have_text("T2: nothing found")
    picture = page.locator("#crop img").bounding_box()
    page.keyboard.down("Shift")
    for share, press in ((0.25, page.mouse.down), (0.5, page.mouse.up)):
        page.mouse.move(picture["x"] + share * picture["width"], picture["y"] + share * picture["height"], steps=2)
        press()
    page.keyboard.up("Shift")
    page.keyboard.press("2")
    expect(page.locator("#title h2")).to_have_text("T2: broken")
    review.refresh()
    assert review.strings["sound"].marks[0]["box"] == pytest.approx([150, 175, 200, 250], abs=2)


def test_the_whole_frame_zooms(page):
    before = page.locator("#context img").bounding_box()["width"]
    page.keyboard.press("f")
    page.wait_for_function("width => document.querySelector('#context img').width !== width", arg=before)
    fitted = page.locator("#context img").bounding_box()["width"]
    page.keyboard.press("+")
    assert page.locator("#context img").bounding_box()["width"] == pytest.approx(2 * fitted, abs=2)


def test_a_new_finding_appears_without_a_reload_and_its_names_stay_text(page, line):
    line.tower(MARKUP, 38.0015)
    line.string("new", "missing_disc", "missing_disc", tower=MARKUP, source=MARKUP)
    page.locator(".row", has_text=MARKUP).click()
    expect(page.locator("#facts")).to_contain_text(MARKUP)
    page.keyboard.type(f"n{MARKUP}\n")
    expect(page.locator("#history")).to_contain_text(MARKUP)
    expect(page.locator("#map")).to_contain_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0
