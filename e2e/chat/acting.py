"""What a tester does on the page."""


def say(page, sentence):
    page.locator("#sentence").fill(sentence)
    page.keyboard.press("Enter")


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def visit(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    page.get_by_role("heading", name=name, level=1).wait_for()


def tab_to(page, target):
    """Presses Tab until the target has the focus."""
    target.wait_for()
    for _ in range(80):
        if target.evaluate("node => node === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {target}")


def download(page, name):
    with page.expect_download() as started:
        click(page, name)
    return started.value
