"""Runs of saved plans, the history, and written cases."""

import csv
import json
import sys

from acting import click, download, say, tab_to, visit
from playwright.sync_api import expect

HEADER = "id,title,steps,expected,tags\n"
CLEAR = 'TC-1,Pay,"log in by phone, buy a VIP product, pay by card",the order is PAID,smoke\n'
VAGUE = 'TC-2,Any,"log in, buy a product, pay by card",the order is PAID,nightly\n'
ASKING_MODEL = """
import json, sys
prompt = sys.stdin.read()
step = {"quote": "the one for VIP members", "skill": "select_product", "inputs": {"type": "vip"}, "outputs_as": "one"}
if "You review a test" in prompt:
    print(json.dumps({"differences": []}))
elif "the one for VIP members" in prompt:
    check = {"quote": "it costs 99.9", "step": "one", "field": "price", "expected": 99.9}
    print(json.dumps({"plan": [step], "asserts": [check]}))
else:
    print(json.dumps({"questions": [{"quote": "pick one", "kind": "action", "text": "Which product?"}]}))
"""


def note(name, expected, **more):
    step, check = {"skill": "post_note", "inputs": {"text": "a"}}, {"step": "post_note", "field": "text"}
    return {"name": name, "plan": [step], "asserts": [{**check, "expected": expected}], **more}


def upload(page, text):
    page.locator("input[type=file]").set_input_files(
        {"name": "cases.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )


def test_all_plans_run_with_progress_and_the_failures_run_again(page, project, notes):
    project.write("plans/a.json", note("Goes well", "a", tags=["smoke"]))
    project.write("plans/b.json", note("Goes wrong", "b"))
    project.write("plans/broken.json", "{")
    page.goto(f"{project.chat()}/#/plans")
    click(page, "Run all")
    expect(page.get_by_role("dialog")).to_contain_text("broken.json")
    assert notes.received == []
    click(page, "Run the valid plans (3)")
    expect(page.locator(".outcome")).to_contain_text("2 of 3 done")
    expect(page.locator("tbody .verdict")).to_contain_text(["failed", "running", "passed"])

    visit(page, "Run history")
    expect(page.locator("tbody .verdict")).to_contain_text(["running"])
    notes.gate.set()
    expect(page.locator("tbody .verdict")).to_contain_text(["failed"])
    page.get_by_role("link", name="3 plans").click()
    click(page, "Rerun the 1 that failed")
    expect(page.get_by_role("heading", level=1)).to_have_text("Goes wrong")
    expect(page.locator(".outcome")).to_contain_text("failed")

    visit(page, "Saved plans")
    expect(page.get_by_role("img", name="0 of the last 2 runs passed")).to_be_visible()
    page.get_by_role("searchbox", name="Filter by name").fill("  WELL   goes ")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody").get_by_role("link", name="passed").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Goes well")
    page.go_back()
    expect(page.get_by_role("button", name="Run the 1 shown")).to_be_visible()


def test_a_selection_and_a_tag_run_by_keyboard_alone(page, project, notes):
    project.write("plans/a.json", note("First", "a", tags=["smoke"]))
    project.write("plans/b.json", note("Second", "a"))
    page.goto(f"{project.chat()}/#/plans")
    for name, role, key, run, title in (
        ("#smoke", "button", "Enter", "Run the tag smoke", "First"),
        ("Select b.json", "checkbox", "Space", "Run the 1 selected", "Second"),
    ):
        tab_to(page, page.get_by_role(role, name=name))
        page.keyboard.press(key)
        tab_to(page, page.get_by_role("button", name=run))
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
        expect(page.locator(".outcome")).to_contain_text("passed")
        tab_to(page, page.get_by_role("link", name="Saved plans"))
        page.keyboard.press("Enter")


def test_the_history_has_command_line_runs_and_ends_at_its_last(page, project, notes):
    project.write("plans/slow.json", note("From the terminal", "a"))
    for _ in range(100):
        project.run("run", "plans")
    page.goto(f"{project.chat()}/#/history")
    expect(page.locator("tbody tr").first).to_contain_text("From the terminal")
    page.get_by_role("link", name="Older runs").click()
    expect(page.get_by_role("link", name="Newer runs")).to_be_visible()
    expect(page.locator("tbody tr")).to_have_count(50)
    expect(page.get_by_role("link", name="Older runs")).to_have_count(0)
    page.get_by_label("Outcome").select_option("not_passed")
    expect(page.locator(".empty")).to_have_text("No run matches.")


def test_a_sheet_is_uploaded_answered_changed_and_downloaded(page, project):
    page.goto(f"{project.chat('--demo')}/#/sheets")
    upload(page, HEADER + CLEAR + VAGUE)
    page.get_by_role("link", name="1 in the review queue").click()
    expect(page.get_by_role("article")).to_contain_text("Which skill is meant?")
    click(page, "Answer")
    expect(page.locator(".question")).to_have_count(2)
    say(page, "by email")
    expect(page.locator(".question")).to_have_count(1)
    visit(page, "Review queue")
    click(page, "Go on")
    expect(page.locator(".question")).to_have_count(1)
    say(page, "a VIP one")
    click(page, "Save")
    expect(page.locator(".facts")).to_contain_text("Saved as plans/TC-2.json")

    visit(page, "Written cases")
    click(page, "Run those that are ready (2)")
    expect(page.locator(".outcome b").last).to_have_text("passed")
    visit(page, "Written cases")
    upload(page, HEADER + CLEAR.replace("the order is PAID", "all is well") + VAGUE)
    click(page, "Replace it")
    expect(page.get_by_role("link", name="1 in the review queue")).to_be_visible()
    results = download(page, "Download the results")
    rows = list(csv.DictReader(results.path().read_text("utf-8-sig").splitlines()))
    assert results.suggested_filename == "cases-results.csv"
    assert [row["skillflow status"] for row in rows] == ["needs review", "passed"]
    visit(page, "Review queue")
    expect(page.locator("article :is(del, ins)")).to_have_text(["the order is PAID", "all is well"])
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)


def test_a_models_question_about_a_case_is_answered_in_the_chat(page, project):
    project.write("model.py", ASKING_MODEL)
    project.write(
        "skillflow.toml", f'[model]\nprovider = "command"\ncommand = {json.dumps([sys.executable, "model.py"])}'
    )
    page.goto(f"{project.chat('--demo')}/#/sheets")
    upload(page, HEADER + "TC-5,Price,pick one,it costs 99.9,\n")
    page.get_by_role("link", name="1 in the review queue").click()
    click(page, "Answer")
    expect(page.locator(".question")).to_contain_text("Which product?")
    say(page, "the one for VIP members")
    click(page, "Save")
    expect(page.locator(".facts")).to_contain_text("Saved as plans/TC-5.json")
    assert project.run("--demo", "run", "plans").returncode == 0


def test_a_plan_is_approved_with_one_click(page, project, notes):
    for name in "ab":
        project.write(f"plans/{name}.json", note(name, "a", review="pending"))
    page.goto(f"{project.chat()}/#/reviews")
    expect(page.get_by_role("article").first).to_contain_text('The text of step 1 must be "a".')
    page.get_by_role("button", name="Approve").first.dblclick(delay=200)
    expect(page.get_by_role("article")).to_have_count(1)
    assert [project.run("run", f"plans/{name}.json").returncode for name in "ab"] == [0, 5]
