"""The wheel, installed and run away from the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def installed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    # A copy, since building leaves files in the source folder.
    shutil.copytree(
        request.config.rootpath, folder / "source", ignore=shutil.ignore_patterns(".venv", ".git", ".*_cache")
    )
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--no-compile",
        "--no-build-isolation",
        "--target",
        folder / "site",
        folder / "source",
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    shutil.rmtree(folder / "source")
    return folder / "site"


def test_it_installs_one_package_that_trains(installed, reviews_file, home):
    assert {path.name for path in installed.iterdir() if path.suffix != ".dist-info"} == {"bin", "worthit"}
    options = {"cwd": home, "env": {**os.environ, "PYTHONPATH": str(installed)}, "text": True}
    command = [sys.executable, installed / "bin" / "worthit"]
    subprocess.run(
        [*command, "run", reviews_file, "--embeddings", "tfidf", "--fractions", "1/16"],
        check=True,
        **options,
    )
    report = json.loads(subprocess.check_output([*command, "report", "reviews", "--json"], **options))
    assert [point["fraction"] for point in report["curves"]] == [1 / 16]


def test_its_dashboard_shows_the_bundled_study(installed, serve, page, home, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed))
    page.goto(f"{serve(home=home, program=[installed / 'bin' / 'worthit'], cwd=home)}/examples?study=sample")
    expect(page.locator(".wi-card")).to_have_count(12)
    # The theme's text colour shows that the settings beside app.py, loopback among them, were found.
    expect(page.locator(".wi h1")).to_have_css("color", "rgb(29, 34, 48)")
