"""A model for the `command` provider, which plans one sentence and approves of it."""

import json
import sys

THRICE = "get in by email, three times: order a VIP product and pay by card"
ORDER = {"token": "$me.token", "product_type": "vip"}
ROUND = [
    {"quote": "order a VIP product", "skill": "create_order", "inputs": ORDER},
    {"quote": "pay by card", "skill": "pay_card"},
]
PLAN = [
    {"quote": "get in by email", "skill": "login_email", "outputs_as": "me"},
    {"quote": "three times", "repeat": 3, "steps": ROUND},
]


def use_model(project):
    command = json.dumps([sys.executable, __file__])
    project.write("skillflow.toml", f'[model]\nprovider = "command"\ncommand = {command}')


if __name__ == "__main__":
    print(json.dumps({"differences": []} if "You review a test" in sys.stdin.read() else {"plan": PLAN}))
