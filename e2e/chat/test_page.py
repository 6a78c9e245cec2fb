import json
import os
import re

from acting import click, say
from playwright.sync_api import expect
from scripted_model import THRICE, use_model

MARKUP = "<img src=x onerror=alert(1)></script><b>bold</b>"


def run_saved(page, url):
    page.goto(f"{url}/#/plans")
    page.get_by_role("button", name="Run", exact=True).dblclick()
    expect(page.locator(".read-back li.live")).to_contain_text("Wait")


def test_a_sentence_is_answered_run_saved_and_replayed(page, project):
    project.write("plans/taken.json", "mine")
    page.goto(project.chat("--demo"))
    say(page, "log in by phone, buy two products, pay by card")
    page.get_by_role("button", name=re.compile("vip$")).click()
    expect(page.locator(".status")).to_contain_text("The plan is ready")
    click(page, "Steps")

    page.locator(".steps li", has_text="pay_card").first.hover()
    expect(page.locator(".words mark")).to_contain_text(["card"])
    page.get_by_role("button", name=re.compile("^quantity")).hover()
    expect(page.get_by_role("tooltip")).to_contain_text("two")

    say(page, "use Alipay instead")
    expect(page.locator(".body")).to_contain_text("pay_alipay")
    page.get_by_role("button", name="Run", exact=True).dblclick()
    expect(page.locator(".outcome")).to_contain_text("passed")
    expect(page.locator(".graph g.good")).to_have_count(4)

    click(page, "Save")
    page.get_by_label("Name").fill("taken")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Replace it")).to_be_visible()
    assert (project.folder / "plans/taken.json").read_text() == "mine"
    page.get_by_label("Name").fill("two-vip")
    page.keyboard.press("Enter")
    expect(page.locator(".facts")).to_contain_text("Saved as plans/two-vip.json")
    replayed = project.run("--demo", "run", "plans/two-vip.json", "--verbose")
    assert replayed.returncode == 0 and "pay_alipay" in replayed.stdout

    page.get_by_role("link", name="Run history").click()
    expect(page.locator("tbody tr")).to_contain_text(["command line", "tester"])
    page.get_by_role("link", name="Figures").click()
    expect(page.locator(".tiles div", has_text="Corrected")).to_contain_text("100%")


def test_a_reload_and_a_second_tab_in_mid_run_show_the_same_run(page, project, notes):
    run_saved(page, project.chat())
    page.reload()
    second = page.context.new_page()
    second.goto(page.url)
    for tab in (page, second):
        expect(tab.locator(".read-back li.good")).to_contain_text(["Post a note", "The text of step 1"])
        expect(tab.get_by_role("button", name="Run", exact=True)).to_be_disabled()
    notes.gate.set()
    for tab in (page, second):
        expect(tab.locator(".outcome")).to_contain_text("passed")
    assert notes.received == ["POST /notes", "GET /wait", "DELETE /notes"]


def test_cancel_cleans_up(page, project, notes):
    run_saved(page, project.chat())
    click(page, "Cancel")
    expect(page.locator(".outcome")).to_contain_text("interrupted")
    assert notes.received[-1] == "DELETE /notes"


def test_the_page_comes_back_after_a_kill_and_shows_the_run_as_cut(page, project, notes):
    url = project.chat()
    run_saved(page, url)
    project.kill()
    expect(page.locator("body")).to_have_class("offline")
    project.chat(listen=url.removeprefix("http://"))
    expect(page.locator(".results")).to_contain_text("It is not resumed")
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_enabled()
    assert "DELETE /notes" not in notes.received and notes.received.count("POST /notes") == 1


def test_markup_in_a_sentence_and_in_a_response_stays_text(page, project, notes):
    page.goto(project.chat())
    say(page, f'post a note with text "{MARKUP}", the HTTP status is 201')
    click(page, "Run")
    expect(page.locator(".outcome")).to_contain_text("failed")
    expect(page.locator(".in-words blockquote")).to_contain_text(MARKUP)
    expect(page.locator("main img, main script, b:text-is('bold')")).to_have_count(0)
    click(page, "Steps")
    for place in (".words", ".steps .chip", "nav section", ".evidence details[open] div:has(> h4:text('Response'))"):
        expect(page.locator(place, has_text=MARKUP).first).to_be_visible()
    expect(page.locator(".pair mark")).to_have_text(["201", "200"])
    expect(page.locator("main img, main script, b:text-is('bold')")).to_have_count(0)


def test_values_and_json_are_edited_with_errors_in_place(page, project, notes):
    page.goto(project.chat())
    say(page, 'post a note with text "a" and count 1, the HTTP status is 200')
    click(page, "Steps")
    page.get_by_role("button", name=re.compile("^count")).press("Enter")
    page.keyboard.type("many\n")
    expect(page.locator(".steps .faults")).to_contain_text("integer")
    click(page, "Run")
    expect(page.locator("#notice")).to_contain_text("being edited")
    page.get_by_label("post_note.count").fill("9007199254740993")
    page.keyboard.press("Enter")
    expect(page.locator(".chip.good button")).to_contain_text("9007199254740993")
    expect(page.locator(".chip.good button")).to_be_focused()

    click(page, "JSON")
    editor = page.get_by_label("The plan as JSON")
    text = editor.input_value()
    editor.fill(text.replace('"skill": "post_note"', '"skill": "post_nope"'))
    expect(page.locator(".editor .faults")).to_contain_text("did you mean post_note?")
    expect(page.locator(".gutter .wrong").first).to_have_text(str(text.split('"skill"')[0].count("\n") + 1))
    click(page, "Run")
    expect(page.locator("#notice")).to_contain_text("not applied")
    editor.fill(text.replace('"text": "a"', '"text": "b"'))
    page.get_by_role("link", name="Skills").click()
    expect(page.get_by_role("heading", name="Skills")).to_be_visible()
    page.go_back()
    click(page, "Apply")
    expect(page.locator(".entries")).to_contain_text("written as JSON")
    click(page, "Save")
    page.keyboard.type("edited\n")
    expect(page.locator(".facts")).to_contain_text("Saved as")
    saved = json.loads((project.folder / "plans/edited.json").read_text())
    assert saved["plan"][0]["inputs"] == {"text": "b", "count": 9007199254740993}


def test_in_chinese_by_keyboard_behind_a_token(page, project):
    page.goto(project.chat("--demo", SKILLFLOW_CHAT_TOKEN="a-token-for-the-tests"))
    click(page, "中文")
    expect(page.get_by_label("访问令牌")).to_be_focused()
    page.keyboard.type("a-token-for-the-tests\n")
    expect(page.locator("#sentence")).to_be_focused()
    page.keyboard.type("手机号登录，买一件商品，用微信支付\n")
    expect(page.locator(".question")).to_contain_text("用什么值")
    page.locator(".question").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".status")).to_contain_text("计划已就绪")
    page.get_by_role("button", name="运行", exact=True).press("Enter")
    expect(page.locator(".outcome")).to_contain_text("通过")


def test_a_failed_run_is_healed(page, project, notes):
    step = {"skill": "post_note", "inputs": {"text": MARKUP}}
    check = {"step": "post_note", "field": "Text", "expected": MARKUP}
    project.write("plans/slow.json", {"plan": [step], "asserts": [check]})
    page.goto(f"{project.chat()}/#/plans")
    click(page, "Run")
    click(page, "Find the cause")
    expect(page.get_by_role("dialog")).to_contain_text("read text as Text")
    assert not (project.folder / "skillflow.adapters.json").exists()
    click(page, "Commit on a new branch")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("git")
    click(page, "Apply")
    click(page, "Run again")
    expect(page.locator(".outcome")).to_contain_text("passed")
    assert notes.received == ["POST /notes"] * 2


def test_a_failed_browser_step_shows_its_page(page, project):
    page.goto(project.chat("--demo", PATH=os.environ["PATH"]))
    say(page, "order by API, open the order page, it shows PAID")
    expect(page.locator(".status")).to_contain_text("The plan is ready")
    click(page, "Run")
    expect(page.locator(".outcome").first).to_contain_text("failed")
    expect(page.locator("img.screenshot")).to_be_visible()
    expect(page.locator("img.screenshot")).to_have_js_property("naturalWidth", 1280)
    expect(page.locator(".evidence")).to_contain_text(re.compile("200 GET http://.*/shop/orders/"))


def test_a_models_plan_is_read_back_and_a_person_waives_a_rule(page, project):
    use_model(project)
    page.goto(project.chat("--demo"))
    say(page, THRICE)
    expect(page.locator(".read-back")).to_contain_text("Do the following 3 times")
    expect(page.locator(".in-words blockquote a").first).to_contain_text("get in by email")
    click(page, "Yes")
    expect(page.locator("dl.reply")).to_contain_text("3 times: Create an order")
    click(page, "Run")
    expect(page.locator(".outcome")).to_contain_text("passed")
