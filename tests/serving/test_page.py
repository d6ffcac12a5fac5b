import shutil

import pytest

FLAGS = "gpu", "quic", "background-networking", "component-update", "sync"


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=chromium, args=[f"--disable-{flag}" for flag in FLAGS]
        )
        yield browser.new_page()
        browser.close()


def translated(page, text):
    page.fill("#text", text)
    page.click("#send")
    page.locator("#status", has_not_text="Translating").wait_for()
    return page.text_content("#translation")


def test_the_page_translates_and_keeps_text_as_text(serving, en_es, shouter, png, page):
    url, requests, complaints = str(serving([en_es, shouter("ar", "he", uses_photos=True)]).base_url), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(url)
    page.select_option("#pair", label="English → Spanish")
    page.check("#more")
    line = "👍 Where is the hotel? <script>document.title = 1</script> <img src=x>"
    assert [translated(page, line)] == en_es.translate([line])
    assert page.locator("#translation span[title=hotel]").text_content() == "hotel"
    assert page.locator("#alternatives li").count() == 4 and page.is_hidden("#photos")
    assert page.title() == "MaTrEx" and not page.locator("output :not(span), li *").count()

    page.select_option("#pair", label="Arabic → Hebrew")
    page.set_input_files("#photo", {"name": "a.png", "mimeType": "image/png", "buffer": png})
    page.wait_for_selector("#preview")
    assert translated(page, "أين الفندق؟") == f"أين الفندق؟ [{len(png)}]"
    assert translated(page, "IKEA أين").startswith("IKEA")
    assert page.locator("#translation:dir(rtl), #text:dir(rtl)").count() == 2
    assert all(request.startswith((url, "data:")) for request in requests) and not complaints

    assert translated(page, "a" * 5001) == "" and "limit of 5,000" in page.text_content("#status")
