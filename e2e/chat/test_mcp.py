"""`skillflow mcp` through the official Python client."""

import asyncio
import json

from mcp import Client, StdioServerParameters
from scripted_model import THRICE, use_model

TWICE = "log in by phone, buy a VIP product, pay by card and with balance"


def session(project, conduct):
    async def main():
        server = StdioServerParameters(command=project.binary, args=["--demo", "mcp"], cwd=project.folder)
        async with Client(server) as client:

            async def call(tool, refused=None, **arguments):
                result = await client.call_tool(tool, arguments)
                assert bool(result.is_error) == bool(refused) and (refused or "") in result.content[0].text, result
                return result.structured_content

            await conduct(call, [tool.name for tool in (await client.list_tools()).tools])

    asyncio.run(main())


def test_an_agent_plans_answers_runs_and_saves_for_review(project):
    async def conduct(call, tools):
        assert sorted(tools) == ["answer", "check", "plan", "run", "save", "search_skills"]
        found = (await call("search_skills", query="退款"))["skills"][0]
        assert found["name"] == "refund_order" and "order_id" in found["details"]

        draft = await call("plan", sentence="log in by phone, buy a product, pay by card, check the status is CREATED")
        own = {"conversation": draft["conversation"]}
        await call("run", "questions are open", revision=draft["revision"], **own)
        ready = await call("answer", question=draft["questions"][0]["id"], answer="vip", **own)
        ran = await call("run", revision=ready["revision"], **own)
        assert ran["outcome"] == "failed" and ran["failures"][0]["actual"] == "PAID"
        await call("run", "stale", revision=ready["revision"], **own)
        assert (await call("save", name="by-agent", **own))["pending_review"]
        await call("save", "exists", name="by-agent", **own)
        assert (await call("check", file="by-agent.json"))["cases"] == 1

        opened = await call("plan", file="by-agent.json")
        await call("run", "must approve", conversation=opened["conversation"], revision=opened["revision"])
        sure = await call("plan", sentence="log in by phone, buy a VIP product, pay by card")
        changed = await call("plan", conversation=sure["conversation"], sentence="use Alipay instead")
        assert ("review" in sure["plan"], changed["plan"]["review"]) == (False, "pending")
        secret = await call("plan", sentence="log in by email with password hunter2-marker, it must fail with 401")
        ran = await call("run", conversation=secret["conversation"], revision=secret["revision"])
        assert ran["outcome"] == "passed" and "marker" not in json.dumps([secret, ran])

    session(project, conduct)
    assert project.run("--demo", "run", "plans").returncode == 5


def test_an_agent_cannot_waive_a_rule_or_review_a_plan(project):
    project.write("skillflow.toml", "planner.min_confidence = 0.99")

    async def conduct(call, _):
        draft = await call("plan", sentence=TWICE)
        own = {"conversation": draft["conversation"]}
        await call("answer", "cannot waive", question=draft["questions"][0]["id"], answer="yes", **own)
        await call("save", "questions are open", name="twice", **own)
        waived = {**draft["plan"], "allow": ["single-payment"]}
        project.write("plans/waived.json", waived)
        for tool in ("check", "plan"):
            await call(tool, "single-payment", document=draft["plan"])
            await call(tool, "only a person", document=waived)
        opened = await call("plan", file="waived.json")
        await call("plan", "only a person", conversation=opened["conversation"], sentence="pay with WeChat too")

        unsure = await call("plan", sentence="buy a VIP product and pay by card")
        own = {"conversation": unsure["conversation"]}
        await call("answer", question="token", answer="login_email", **own)
        await call("answer", "must be a person's", question="review", answer="yes", **own)

    session(project, conduct)


def test_an_agent_that_replaces_an_approved_plan_leaves_it_pending_and_keeps_the_old_one(project):
    project.run("--demo", "plan", "log in by phone, buy a VIP product, pay by card", "--save", "plans/pay.json")
    approved = (project.folder / "plans/pay.json").read_text()

    async def conduct(call, _):
        draft = await call("plan", sentence="log in by phone, check the balance is at least 1")
        saved = await call("save", conversation=draft["conversation"], name="pay", overwrite=True)
        assert saved["pending_review"] and (project.folder / saved["replaced"]).read_text() == approved

    session(project, conduct)
    assert project.run("--demo", "run", "plans").returncode == 5


def test_a_model_plans_for_an_agent_which_cannot_waive_a_rule(project):
    use_model(project)

    async def conduct(call, _):
        draft = await call("plan", sentence=THRICE)
        assert [question["id"] for question in draft["questions"]] == ["allow.single-payment"]
        assert "3 times" in json.dumps(draft["read_back"])
        own = {"conversation": draft["conversation"]}
        await call("answer", "must be a person's", question="allow.single-payment", answer="yes", **own)

    session(project, conduct)
