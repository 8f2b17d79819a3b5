"""The demo, in a headless Chromium."""

import shutil

import pytest
from huggingface_hub import SpaceCard
from playwright.sync_api import expect, sync_playwright

from peck_hf.cli.main import main
from peck_hf.demo import app

MARKUP = "<img src=x onerror=alert(1)> ${7*7} {{7*7}}"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def served(monkeypatch):
    pages, launch = [], app.launch
    monkeypatch.setattr(
        app, "launch", lambda *given, **options: pages.append(launch(*given, **options, prevent_thread_lock=True))
    )
    monkeypatch.setenv("GRADIO_SERVER_NAME", "localhost")
    assert main(["demo"]) == 0
    yield pages[0]
    pages[0].close()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_a_visitor_expands_a_profile_and_talks_and_their_text_stays_text(served):
    assert served.server_name == "127.0.0.1"
    with (
        sync_playwright() as browsers,
        browsers.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET) as browser,
    ):
        page = browser.new_page()
        page.route(lambda url: not url.startswith(served.local_url), lambda route: route.abort())
        page.goto(served.local_url)
        expect.set_options(timeout=180_000)
        page.get_by_label("Profile").fill(f"\u043f\u0440\u0438\u0432\u0435\u0442<b>{'\u044f' * 9}")
        page.get_by_role("button", name="Expand").click()
        expect(page.locator(".toast-body")).to_contain_text("<b>")

        page.get_by_label("Profile").fill(f"I have no pets.\nI have two dogs {MARKUP}")
        page.get_by_role("button", name="Expand").click()
        expect(page.locator("#expansions .conflict")).to_contain_text(MARKUP)
        expect(page.locator("#expansions li", has_text="I want").first).to_be_visible()
        expect(page.locator("#expansions details").first).to_contain_text("because of")

        page.get_by_label("Say something").fill(MARKUP)
        page.get_by_role("button", name="Send").click()
        expect(page.locator("#talk .turn")).to_contain_text(f"You: {MARKUP}")
        assert page.locator("#expansions img, #talk img").count() == 0


def test_the_exported_space_holds_the_whole_package(tmp_path):
    assert main(["export", "demo", str(tmp_path)]) == 0
    assert SpaceCard.load(tmp_path / "README.md").data.sdk == "gradio"
    assert "transformers" in (tmp_path / "requirements.txt").read_text()
    for name in ("demo/app.py", "checkpoints/judge/adapter_model.safetensors", "hub_cards/judge.md"):
        assert (tmp_path / "peck_hf" / name).is_file()
