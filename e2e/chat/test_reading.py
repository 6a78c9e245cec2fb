"""A plan in words, the main box, the editors and the evidence."""

import json
import re

from acting import click, download, say, visit
from playwright.sync_api import expect
from scripted_model import use_model

CLEAR = "log in by phone, buy 2 VIP products, pay by card"


def test_a_sentence_is_suggested_answered_in_words_and_read_back(page, project):
    page.goto(project.chat("--demo"))
    page.locator("#sentence").press_sequentially("log in, buy a VIP product, pay by deb")
    expect(page.get_by_role("option")).to_contain_text(["pay by debit card"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#sentence")).to_have_value("log in, buy a VIP product, pay by debit card")
    page.keyboard.press("Enter")
    expect(page.locator(".choices button").first).to_contain_text("Log in with an email address")
    say(page, "by email")
    expect(page.locator("dl.reply")).to_contain_text("Select a product of one type: a later step needs it")
    expect(page.locator(".in-words")).not_to_contain_text(re.compile(r"pay_card|\$"))

    page.locator("blockquote a", has_text="debit card").click()
    expect(page.locator(".read-back .lit")).to_be_focused()
    expect(page.locator(".read-back .lit")).to_contain_text("by bank card")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="pay_card", exact=True)).to_be_focused()
    click(page, "Run")
    expect(page.locator(".entries")).to_contain_text("The run passed.")
    expect(page.locator(".misses")).to_contain_text("This would still pass if the total of create_order were wrong.")
    click(page, "In words")
    click(page, "中文")
    expect(page.locator(".read-back")).to_contain_text("自动补充：后续步骤需要它")


def test_enter_that_chooses_chinese_characters_sends_nothing(page, project):
    page.goto(project.chat("--demo"))
    expect(page.locator("#sentence")).to_be_focused()
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "denglu", "selectionStart": 6, "selectionEnd": 6})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "邮箱登录"})
    page.keyboard.type("，买一件会员商品\n")
    expect(page.locator(".spoken")).to_have_text("邮箱登录，买一件会员商品")


def test_editors_list_their_choices_and_keep_what_is_typed(page, project):
    page.goto(project.chat("--demo"))
    say(page, CLEAR)
    expect(page.locator(".status")).to_contain_text("ready")
    click(page, "Save")
    page.keyboard.type("a\n")
    expect(page.locator(".facts")).to_contain_text("Saved as")
    click(page, "Steps")
    page.get_by_role("button", name=re.compile("^quantity")).click()
    page.keyboard.type("7")
    page.get_by_role("button", name=re.compile("^type")).click()
    page.get_by_role("option", name=re.compile("^virtual")).click()
    expect(page.locator(".chip.good")).to_contain_text("virtual")
    expect(page.get_by_label("create_order.quantity")).to_have_value("7")
    click(page, "Cancel")
    click(page, "Undo")
    expect(page.locator(".facts")).to_contain_text("Saved as")

    click(page, "pay_card")
    page.keyboard.type("wechat")
    page.get_by_role("option").click()
    expect(page.locator(".chip.good")).to_contain_text("pay_wechat")


def test_a_model_is_set_up_without_a_restart(page, project):
    page.goto(project.chat("--demo"))
    page.get_by_role("link", name="Set up a model").click()
    expect(page.locator("main pre").first).to_contain_text("[model]")
    project.write("skillflow.toml", "[model")
    visit(page, "Skills")
    expect(page.locator("#banner")).to_contain_text("line 1 is not TOML")
    use_model(project)
    page.get_by_role("link", name="New test").click()
    expect(page.locator(".start")).to_contain_text("Sentences are read by")
    expect(page.locator("#banner")).to_be_empty()


def test_a_skill_is_tried_from_its_page(page, project, notes):
    page.goto(f"{project.chat()}/#/skills")
    page.get_by_role("link", name="post_note").click()
    click(page, "Send the request")
    expect(page.locator(".faults")).to_contain_text("text")
    page.locator("[name=text]").fill("007")
    page.keyboard.press("Enter")
    expect(page.locator(".evidence")).to_contain_text('"text": "007"')
    assert notes.received == ["POST /notes"]


def test_an_invalid_plan_opens_at_its_error(page, project, notes):
    project.write("plans/slow.json", (project.folder / "plans/slow.json").read_text().replace('"wait"', '\n"wiat"'))
    page.goto(f"{project.chat()}/#/plans")
    click(page, "Repair")
    editor = page.get_by_label("The plan as JSON")
    expect(editor).to_be_focused()
    assert editor.evaluate("box => box.value.slice(box.selectionStart)").startswith('"wiat"')
    editor.fill(editor.input_value().replace("wiat", "wait"))
    click(page, "Apply")
    expect(page.locator(".status")).to_contain_text("until you save it")
    click(page, "Save")
    page.keyboard.press("Enter")
    click(page, "Replace it")
    expect(page.locator(".facts")).to_contain_text("Saved as plans/slow.json")
    assert project.run("check", "plans").returncode == 0


def test_evidence_reads_right_in_the_chat_and_in_the_report(page, project, notes):
    def post(name, **more):
        return {"skill": "post_note", "inputs": {"text": "PAID", "count": "$matrix.count"}, "outputs_as": name, **more}

    plan = {
        "keep_going": True,
        "matrix": {"count": [3, 2, 1]},
        "plan": [post("a", after=[]), post("b", after=[]), post("c", after=[])],
        "asserts": [
            {"step": "a", "field": "text", "op": "ne", "expected": "PAID"},
            {"step": "b", "field": "count", "op": "ge", "expected": 30},
            {"expr": "c.count * 2 == 7"},
        ],
    }
    plan["plan"].append({"skill": "remove_note", "after": [], "expect_error": {"status": 409}})
    project.write("plans/slow.json", json.dumps(plan))

    def check():
        expect(page.locator(".matrix th")).to_have_text(["#", "count", "Outcome", "Time"])
        expect(page.locator(".matrix td:nth-child(2)")).to_have_text(["3", "2", "1"])
        page.locator(".matrix button").nth(1).click()
        for words in ('anything but "PAID"', "at least 30", "c.count = 2", "accepted with 200"):
            expect(page.locator(".evidence pre", has_text=words)).to_be_visible()
        expect(page.locator(".graph g.bad")).to_have_count(4)
        expect(page.locator(".evidence details[open] .bar.bad")).to_have_count(4)

    page.goto(f"{project.chat()}/#/plans")
    click(page, "Run all")
    check()
    download(page, "Download the report").save_as(project.folder / "report.html")
    page.goto((project.folder / "report.html").as_uri())
    check()


def test_the_report_of_strength_says_what_a_plan_would_miss(page, project, notes):
    notes.gate.set()
    assert project.run("strength", "plans", "--html", "report.html").returncode == 0
    page.goto((project.folder / "report.html").as_uri())
    expect(page.locator("main")).to_contain_text("Strength of its checks")
    expect(page.locator(".misses li", has_text="post_note answered with another status")).to_contain_text(
        '"expected": 200'
    )
