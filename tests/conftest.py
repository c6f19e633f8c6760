import os
import shutil
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]


def pytest_addoption(parser):
    parser.addoption("--site", type=Path, help="a built site, for the tests marked 'site'")


@pytest.fixture(autouse=True, scope="session")
def _one_thread():
    """The suite runs one process per core, and threads on top of that only slow it."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parents[1]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("RISKBOUNDS_REQUIRE_BROWSER") else pytest.skip
        give_up(f"no browser: none of {', '.join(BROWSERS)} is on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
