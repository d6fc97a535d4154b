"""Users' text stays text in a terminal."""

import re
import sys

import pytest

import core
from core.cli import main, terminal, terminal_report

RED, CLEAR = "\x1b[31m", "\x1b[2J"


@pytest.fixture
def printed(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["worthit", *map(str, arguments)])
        monkeypatch.setattr("logging.Logger.addHandler", lambda *_: None)
        with pytest.raises(SystemExit):
            main()
        return "".join(capsys.readouterr())

    return run


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such file names")
def test_labels_and_file_names(printed, tmp_path):
    file = tmp_path / f"a{CLEAR}.csv"
    file.write_text(f"text,label\nBoils fast,{RED}good\nLeaks a little,bad\x9b\u202e\n", encoding="utf-8")
    output = printed("check", file)
    assert not {"\x1b", "\x9b", "\u202e"} & set(output)
    assert r"a\x1b[2J" in output
    assert r"\x1b[31mgood" in output


@pytest.mark.parametrize("arguments", [[f"gone{CLEAR}.csv"], ["a.csv", f"more{CLEAR}"], [f"--no{CLEAR}"]])
def test_errors(printed, arguments):
    output = printed("check", *arguments)
    assert CLEAR not in output
    assert "[2J" in output


def test_other_scripts_and_markup_are_printed_as_they_are(capsys):
    terminal.print_line(f"é 水 [red]{RED}\r")
    assert capsys.readouterr().out == "é 水 [red]\\x1b[31m\\r\n"


def test_the_ladder_shows_each_key_and_interval_whole_on_a_narrow_screen(cli):
    output, ladder = cli("report", "cr", env={"COLUMNS": "80"}).stdout, core.report("cr").ladder
    keys = {rung.embedding for rung in ladder}
    assert any(key.startswith("tuned-") for key in keys) and keys <= set(re.findall(r"\[(\S+)]", output))
    assert len(re.findall(r"  \([\d.]+ to [\d.]+\)", output)) >= len(ladder)


def test_an_interrupted_run_says_what_is_kept(capsys):
    def train(tell):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        terminal_report.print_trained(train)
    assert "the same command resumes" in capsys.readouterr().err


def test_an_answer_on_the_way_says_so_far_once(capsys):
    def train(tell):
        tell(core.Progress("So far, you do not need BERT.", answered=True))
        return core.report("sample")

    terminal_report.print_trained(train)
    assert capsys.readouterr().out.startswith("So far: you do not need BERT.\n")
