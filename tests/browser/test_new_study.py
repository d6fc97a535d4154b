"""The New study and Studies pages, as a user meets them."""

import csv
import json
import re
import shutil
import time
from contextlib import contextmanager, suppress
from zipfile import ZipFile

import psutil
import pytest
from playwright.sync_api import TimeoutError as WaitedTooLong
from playwright.sync_api import expect

from core.dashboard import jobs
from core.models.embeddings import cache as feature_cache
from core.store.job_board import board
from core.store.read import Study

TRAINING_MS = 600_000
MARKUP = "<b>café</b> costs $5 or $6"


@pytest.fixture(autouse=True)
def no_worker_is_left(home):
    yield
    for job in jobs.all_jobs():
        jobs.cancel(job.name)


@pytest.fixture
def messy_file(reviews_file, tmp_path):
    with reviews_file.open(encoding="utf-8", newline="") as source:
        rows = list(csv.DictReader(source))
    file = tmp_path / "café export.csv"
    with file.open("w", encoding="cp1252", newline="") as target:
        writer = csv.writer(target, delimiter=";")
        writer.writerows([["Café reviews"], ["Exported in March"], [], ["Nr", "REVIEW", "Sentiment"]])
        for n, row in enumerate(rows):
            writer.writerow(
                [n, f"{row['text']} {MARKUP}", row["label"].upper() if n % 7 == 0 else row["label"]]
            )
    return file


@pytest.fixture(scope="module")
def small_study(cli, new_home, reviews_file, brief_training):
    home = new_home()
    flags = ["--embeddings", "random", "--fractions", "1/16", "--preset", "quick", "--out", home / "small"]
    with brief_training():
        done = cli("run", reviews_file, *flags, env={"WORTHIT_HOME": str(home)})
    assert done.returncode == 0, done.stderr
    return home / "small"


def headline(page):
    return page.locator(".wi h1").first


def press(place, name):
    """By the end of the name, as an icon's own name comes first."""
    ending = re.escape(name).replace("/", r"\/")
    place.get_by_role("button", name=re.compile(rf"(^|\s){ending}$")).click()


def toggle(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()


def choose(page, label, option):
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("option", name=option, exact=True).click()


def contend(page, *names):
    page.get_by_role("combobox", name="Only these contenders").click()
    for name in names:
        page.get_by_role("option", name=name, exact=True).click()
    page.keyboard.press("Escape")


def type_in(place, label, text):
    box = place.get_by_role("textbox", name=label)
    box.fill(text)
    box.press("Enter")


def upload(place, file):
    """Streamlit loses a file that is chosen in the very instant when a rerun starts, so this tries again."""
    for _ in range(10):
        place.locator("input[type=file]:not([data-testid=stSidebar] *)").first.set_input_files(file)
        with suppress(WaitedTooLong):
            return place.get_by_test_id("stFileChip").first.wait_for(timeout=5000)
    pytest.fail(f"{file.name} was not taken")


@contextmanager
def held_mid_run(name):
    """So that a short job is still training, however slow the browser is."""
    deadline = time.monotonic() + TRAINING_MS / 1000
    while not ((status := jobs.status(name)) and status.total):
        assert time.monotonic() < deadline and (status is None or status.state != "failed"), status
        time.sleep(0.02)
    with board() as found:  # which the worker then cannot be holding
        (worker := psutil.Process(found[name].ticket.pid)).suspend()
    try:
        yield
    finally:
        worker.resume()


def act_on(page, study, action):
    page.locator(f".st-key-study-{action.replace(' ', '-')}-{study} button").click()
    return page.get_by_role("dialog")


def test_a_messy_file_is_trained_through_a_reload_up_to_its_examples(
    serve, page, home, messy_file, tiny_bert, brief_workers
):
    with brief_workers(steps=48):
        page.goto(f"{serve(home=home)}/new")
    page.get_by_text("More settings").click()
    type_in(page, re.compile("^Encoder"), tiny_bert)
    toggle(page, "1/16", "1/4")
    contend(page, "BERT", "Random")
    upload(page, messy_file)
    expect(headline(page)).to_have_text("café-export is ready to train: 150 texts in 2 classes.")
    expect(page.get_by_text("Read as semicolon-separated, cp1252, 2 title rows skipped")).to_be_visible()
    expect(page.get_by_text("'POSITIVE' as 'positive'")).to_be_visible()
    expect(page.locator(".wi-preview td.used").first).to_contain_text(MARKUP)
    expect(page.get_by_text(re.compile(r"\d+ rows train the models, \d+ tune them"))).to_be_visible()
    expect(page.get_by_text(re.compile("^The whole study will take .* of disk"))).to_be_visible(
        timeout=TRAINING_MS
    )

    press(page, "Start")
    with held_mid_run("café-export"):
        expect(page.get_by_text(re.compile("[01] runs? finished"))).to_be_visible()
        page.reload()
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    expect(headline(page)).to_have_text("café-export is finished.", timeout=TRAINING_MS)
    expect(page.locator(".wi-banner h1")).to_contain_text(
        re.compile("Use (BERT-tiny|Random|a cascade)|^Ship nothing")
    )
    expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()

    page.get_by_role("link", name=re.compile("Examples$")).click()
    expect(page.locator(".wi-card").first).to_contain_text("café")
    expect(page).to_have_url(re.compile(r"/examples\?study=caf%C3%A9-export"))
    study = Study(home / "studies" / "café-export")
    assert study.dataset.labels == ("negative", "positive")
    assert [(run.contender, run.fraction) for run in study.runs] == [("bert", 1), ("random", 1)]
    assert study.contender("bert").source == tiny_bert

    page.get_by_text("Your data").click()
    page.get_by_role("menuitem", name="Studies").click()
    assert feature_cache.cache_size() > 0
    press(page, "Clear the cache")
    expect(page.get_by_text("Cleared the cache.")).to_be_visible()
    assert feature_cache.cache_size() == 0


def test_a_failed_reading_is_corrected_and_split_by_group(serve, page, home, tmp_path):
    file = tmp_path / "tickets.csv"
    rows = [f"the ticket is number {n},u{n // 5},{'ab'[n % 2]},*{'xyz'[n % 3]}*" for n in range(100)]
    file.write_text("\n".join(["message,user,topic,emotion", *rows]))
    page.goto(f"{serve(home=home)}/new")
    page.get_by_text("More settings").click()
    contend(page, "Random")
    page.get_by_role("radio", name="Path").click()
    type_in(page, "A file, or a folder", str(file))
    expect(page.get_by_role("alert")).to_contain_text("'emotion' (such as '*z*'). Set “Label”.")

    choose(page, "Label", "emotion")
    expect(headline(page)).to_have_text("tickets is ready to train: 100 texts in 3 classes.")
    page.get_by_role("radio", name="By group").click()
    choose(page, "Group column", "user")
    expect(page.get_by_text(re.compile(r"each group on one side: \d+ in train"))).to_be_visible()

    press(page, "Start")
    press(page, "Cancel")
    expect(headline(page)).to_have_text("tickets was cancelled.")
    asked = json.loads((home / "jobs" / "tickets" / "ticket.json").read_text())["arguments"]
    assert (asked["options"]["label"], asked["group_by"]) == ("emotion", "user")


def test_a_study_is_renamed_exported_deleted_and_imported(serve, page, home, small_study, tmp_path):
    studies = home / "studies"
    shutil.copytree(small_study, studies / "first")
    (studies / "broken").mkdir()
    (studies / "broken" / "study.json").write_text("{")
    page.goto(f"{serve(home=home)}/studies")
    expect(headline(page)).to_have_text("You have 2 studies.")
    expect(page.get_by_role("alert")).to_contain_text("study.json is damaged")

    dialog = act_on(page, "first", "Rename")
    type_in(dialog, "New name", "../outside")
    expect(dialog).to_contain_text("'../outside' cannot name a study")
    type_in(dialog, "New name", "second")
    expect(dialog).to_be_hidden()
    assert sorted(folder.name for folder in studies.iterdir()) == ["broken", "second"]

    dialog = act_on(page, "second", "Export")
    dialog.get_by_text("Include the dataset's text").click()
    with page.expect_download() as download:
        dialog.get_by_role("button", name="second-no-text.zip").click()
    download.value.save_as(exported := tmp_path / download.value.suggested_filename)
    with ZipFile(exported) as archive:
        assert {"examples.parquet", "texts.parquet"} & {*archive.namelist()} == {"examples.parquet"}
    press(dialog, "Close")

    dialog = act_on(page, "second", "Delete")
    expect(dialog).to_contain_text("This cannot be undone")
    assert (studies / "second").is_dir()
    press(dialog, "Delete for good")
    expect(headline(page)).to_have_text("You have 1 study.")
    assert not (studies / "second").exists()

    press(page, "Import a study")
    upload(dialog, exported)
    press(dialog, "Import")
    expect(page.locator(".wi-entry", has_text="second")).to_contain_text("without its text")
    assert Study(studies / "second").runs == Study(small_study).runs


def test_a_study_gains_a_seed_and_keeps_its_finished_run(serve, page, home, small_study):
    shutil.copytree(small_study, home / "studies" / "first")
    page.goto(f"{serve(home=home)}/studies")
    dialog = act_on(page, "first", "Extend")
    dialog.get_by_role("spinbutton", name="Seeds in all").fill("2")
    press(dialog, "Extend")
    expect(page.get_by_role("heading", name="Training", exact=True)).to_be_visible()
    expect(page.locator(".st-key-cancel-first")).to_be_visible()
    dialog = act_on(page, "first", "Export")
    expect(page.locator(".st-key-cancel-first")).to_have_count(0, timeout=TRAINING_MS)
    expect(dialog).to_be_visible()  # the job's end has not closed it
    press(dialog, "Close")
    expect(page.get_by_role("heading", name="Training", exact=True)).to_be_hidden()
    kept, added = Study(home / "studies" / "first").runs
    assert (kept, added.seed) == (Study(small_study).runs[0], 1)


def test_read_only_offers_no_path_upload_training_or_deletion(serve, page, home, small_study):
    shutil.copytree(small_study, home / "studies" / "shown")
    address = serve("--read-only", home=home)
    for link in ("new", "studies", "new?job=shown", "curves?study=shown"):
        page.goto(f"{address}/{link}")
        expect(headline(page)).to_be_attached()
        expect(page).to_have_url(re.compile("/(verdict|curves)"))
        expect(page.locator("a[href$='/examples']").first).to_be_attached()
        expect(page.locator("a[href$='/new'], a[href$='/studies'], input[type=file]")).to_have_count(0)
        offers = re.compile("Path|Upload|Start|Resume|Extend|Import|Rename|Delete|Measure|Add fine")
        expect(page.locator("button", has_text=offers)).to_have_count(0)
    assert [path.name for path in home.iterdir() if path.name in ("jobs", "uploads")] == []
