"""The navigation, a phone, signing in, and a server that goes away."""

import os
import re
import socket
import subprocess
import time

import pytest
from acting import click, say, visit
from playwright.sync_api import expect

TOKEN = "a-token-for-the-tests"
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off; client_body_temp_path .; proxy_temp_path .;
  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate tls.pem; ssl_certificate_key tls.pem;
    location / {{ proxy_pass {chat}; proxy_set_header Host $http_host; }}
  }}
}}
"""


@pytest.fixture
def behind_tls(project):
    """Gives a function that puts nginx before a chat's URL, and gives the proxy's."""
    proxies = []

    def start(chat):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout tls.pem -out tls.pem"
        subprocess.run(certify.split(), cwd=project.folder, check=True, capture_output=True)
        project.write("nginx.conf", NGINX.format(port=port, chat=chat))
        proxies.append(
            subprocess.Popen([os.environ["E2E_NGINX"], "-e", "stderr", "-p", project.folder, "-c", "nginx.conf"])
        )
        while not (project.folder / "nginx.pid").exists():
            assert proxies[-1].poll() is None
            time.sleep(0.05)
        return f"https://127.0.0.1:{port}"

    yield start
    for proxy in proxies:
        proxy.kill()
        proxy.wait()


def sign_in(page, token):
    page.get_by_label("Access token").fill(token)
    page.keyboard.press("Enter")


def test_signing_in_and_out_behind_a_tls_proxy(page, project, behind_tls):
    url = project.chat("--demo", SKILLFLOW_CHAT_TOKEN=TOKEN)
    page.goto(behind_tls(url))
    sign_in(page, "not-the-token")
    expect(page.locator(".faults")).to_have_text("That is not the access token.")
    project.kill()
    sign_in(page, TOKEN)
    expect(page.locator(".faults")).to_contain_text("does not answer")
    project.chat("--demo", listen=url.removeprefix("http://"), SKILLFLOW_CHAT_TOKEN=TOKEN)
    expect(page.locator(".faults")).to_be_empty()
    sign_in(page, TOKEN)
    say(page, "log in by phone, buy a VIP product, pay by card")
    click(page, "Run")
    expect(page.locator(".outcome")).to_contain_text("passed")
    assert [cookie["secure"] for cookie in page.context.cookies()] == [True]

    page.context.clear_cookies()
    click(page, "Run")
    expect(page.locator(".lead")).to_contain_text("Your session has ended")
    expect(page.locator("#notice")).to_be_empty()
    sign_in(page, TOKEN)
    expect(page.locator(".spoken")).to_contain_text("log in by phone")
    click(page, "Sign out")
    expect(page.locator(".lead")).to_contain_text("Ask whoever started")
    expect(page.get_by_role("navigation")).not_to_contain_text("log in by phone")
    assert page.context.cookies() == []


def test_the_page_stops_saying_that_the_server_is_gone(page, project):
    url = project.chat("--demo")
    page.goto(url)
    page.locator("#sentence").wait_for()
    project.kill()
    say(page, "log in by phone")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    project.chat("--demo", listen=url.removeprefix("http://"))
    expect(page.locator("#notice")).to_be_empty()
    expect(page.locator("#sentence")).to_have_value("log in by phone")


def test_a_phone_has_a_menu_with_the_conversations_and_room_to_edit(page, project):
    page.set_viewport_size({"width": 360, "height": 700})
    url = project.chat("--demo")
    for way in ("card", "WeChat"):
        page.goto(f"{url}/#/")
        page.locator(".start").wait_for()
        say(page, f"log in by phone, buy 2 VIP products, pay by {way}")
        expect(page.locator(".status")).to_contain_text("ready")
    click(page, "Menu")
    expect(page.locator(".recent a")).to_have_text(["… pay by WeChat", "… pay by card"])
    page.get_by_label("Search conversations").fill("card phone")
    expect(page.locator(".recent a")).to_have_count(1)
    page.locator(".recent a").click()
    expect(page.locator(".spoken")).to_contain_text("card")
    click(page, "Steps")
    page.get_by_role("button", name=re.compile("^quantity")).click()
    assert page.get_by_label("create_order.quantity").bounding_box()["width"] > 200
    click(page, "Cancel")
    click(page, "Run")
    for view in ("Saved plans", "Run history", "Written cases", "Review queue", "Skills", "Figures"):
        click(page, "Menu")
        visit(page, view)
        assert page.evaluate("[...document.querySelectorAll('nav, main')].every(one => one.scrollWidth <= 360)"), view
