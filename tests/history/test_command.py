import json
import os
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from riverlog.history.lines import MAX_INPUT_BYTES
from tests.history.writing import DEAL, phh, phhs

COMMAND = [
    sys.executable,
    "-c",
    "import typer; from riverlog_cli.commands.replay import replay; typer.run(replay)",
]
ILLEGAL = phh(f"{DEAL}, p3 cbr 15")
MISMATCH = phh(finishing_stacks=[95, 100, 105])


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def replay(*arguments, stdin="", **options):
    result = subprocess.run(
        [*COMMAND, *arguments], input=stdin, capture_output=True, text=True, **options
    )
    assert result.stderr == ""
    return result.returncode, result.stdout


def replay_json(*arguments, stdin=""):
    status, output = replay("--json", *arguments, stdin=stdin)
    return status, [json.loads(line, parse_float=Decimal) for line in output.splitlines()]


def test_json_has_one_line_a_hand_with_the_fields_of_its_status():
    exact = phh(starting_stacks="[100.000000000000000001, 100, inf]")
    closed = phh(f"{DEAL}, p3 cbr 100")
    text = phhs(exact, closed, phh(""), MISMATCH, ILLEGAL, phh(variant="'FT'"), "")
    status, lines = replay_json("-", "--data-dir", "unused", stdin=text)
    assert status == 2
    assert [(line.pop("file"), line.pop("hand")) for line in lines] == [
        ("-", number) for number in range(1, 8)
    ]
    assert all(line.pop("error") for line in lines[4:])
    turn = {"player": "p1", "call": 95, "min_raise_to": None, "max_raise_to": None}
    assert lines == [
        {"status": "ok", "finishing_stacks": [Decimal("95.000000000000000001"), 105, None]},
        {"status": "unfinished", "to_act": turn},
        {"status": "unfinished", "to_act": None},
        {"status": "mismatch", "finishing_stacks": [95, 105, 100]},
        {"status": "illegal", "action_index": 3},
        {"status": "unsupported"},
        {"status": "unreadable"},
    ]


def test_a_person_gets_each_faulty_hand_and_a_summary():
    Path("friday.txt").write_text(phhs(phh(), ILLEGAL, MISMATCH))
    assert replay("friday.txt") == (
        1,
        "friday.txt:9: hand 2: illegal: actions[3], 'p3 cbr 15': the smallest raise is to 20\n"
        "friday.txt:17: hand 3: mismatch: p2 finishes with 105, not 100;"
        " p3 finishes with 100, not 105\n"
        "3 hands: 1 ok, 1 mismatch, 1 illegal\n",
    )


def test_the_minimum_raise_is_standard_unless_asked():
    text = phh(f"{DEAL}, p3 cbr 30, p1 cbr 50")
    assert replay("-", stdin=text)[0] == 0
    assert replay("-", "--min-raise", "double", stdin=text)[0] == 1


def test_a_folder_gives_its_histories_in_order_and_nothing_else():
    Path("hands/deeper").mkdir(parents=True)
    for name in ["b.PHH", "a.txt", "deeper/c.phhs", ".hidden.phh"]:
        Path("hands", name).write_text(phh())
    Path("hands/README.md").write_text("Our hands.")
    Path("hands/loop").symlink_to(".")
    os.mkfifo("hands/pipe.phh")
    status, lines = replay_json("hands")
    assert status == 0
    assert [line["file"] for line in lines] == ["hands/a.txt", "hands/b.PHH", "hands/deeper/c.phhs"]


def test_a_path_without_hands_is_reported_and_the_rest_are_judged():
    Path("folder").mkdir()
    Path("empty").touch()
    with open("huge", "wb") as sparse:
        sparse.truncate(MAX_INPUT_BYTES + 1)
    status, lines = replay_json("missing", "folder", "empty", "huge", "-", stdin=phh())
    assert (status, lines.pop()["status"]) == (2, "ok")
    assert [(line["status"], line["error"]) for line in lines] == [
        ("unreadable", "cannot read the file: No such file or directory"),
        ("unreadable", "the folder holds no hand history"),
        ("unreadable", "the input holds no hand"),
        ("unreadable", "the input is larger than 1 GiB: split it into several files"),
    ]


def test_names_and_contents_stay_text_on_any_terminal():
    name = "[bold]\x1b[2J\nván.phh"
    Path(name).write_text('["\x9b2J[/red]"]\n' + phh(variant='"\\u001b]0;x\\u0007"'), "utf-8")
    status, output = replay(name, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert status == 2
    assert output.startswith(r"[bold]\x1b[2J\nv\xe1n.phh:1: hand \x9b2J[/red]: unsupported")
    assert output.replace("\n", "").isprintable()


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed_pipe:
        result = subprocess.run(
            [*COMMAND, "-"], input=phh(), stdout=closed_pipe, stderr=subprocess.PIPE, text=True
        )
    assert (result.returncode, result.stderr) == (2, "")


def test_the_examples_in_the_docs_print_what_they_say(capsys):
    page = (Path(__file__).parents[2] / "docs" / "replay.md").read_text("utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 2
    for example in examples:
        exec(example, {})
        assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", example)
