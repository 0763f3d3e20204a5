"""The examples in docs/http.md run as they stand, and docs/reference.md has no loose ends."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from riverlog_runtime.rpc.access_rules import RULES
from tests.harness.stack import environment_with

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "http.md").read_text("utf-8")


def example(language, stack):
    code = "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))
    assert code.count("http://127.0.0.1:8400") == 1
    return code.replace("http://127.0.0.1:8400", stack.http_url)


def run(*command, cwd=None):
    environment = environment_with() | {"no_proxy": "127.0.0.1", "NODE_NO_WARNINGS": "1"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, timeout=120)
    output = done.stdout.decode(errors="replace")
    assert (done.returncode, done.stderr.decode()) == (0, ""), output
    return output


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl on PATH")
def test_curl_plays_a_hand(stack):
    output = run("sh", "-ec", example("sh", stack))
    assert '"results":[{"amount":"3000"' in output
    assert re.search(r'\{"updates":.*"settled":.*"bestFive"', output, re.DOTALL)
    assert re.findall(r'"(REASON_\w+)"', output) == ["REASON_AMOUNT_TOO_LARGE"]
    assert output.count('\n{"seq":') == 10


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl on PATH")
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_call_with_no_token_registers(stack, shell):
    functions = example("sh", stack).partition("\nAN=")[0]
    account = json.dumps({"name": f"Reader of {shell}", "password": "a long enough password"})
    output = run(shell, "-ec", f"{functions}call '' AccountService/Register '{account}'")
    assert json.loads(output)["session"]["accessToken"]


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node and npm on PATH")
def test_typescript_plays_a_hand(stack, tmp_path):
    subprocess.run(["make", "-s", "node_modules"], cwd=ROOT, check=True)
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    shutil.copytree(ROOT / "sdk" / "typescript" / "src" / "gen", tmp_path / "gen")
    (tmp_path / "hand.ts").write_text(example("ts", stack), "utf-8")
    checking = "--noEmit --strict --skipLibCheck --target es2022 --module preserve"
    run("node_modules/.bin/tsc", *checking.split(), "hand.ts", cwd=tmp_path)
    bundling = "--bundle --format=esm --log-level=warning --outfile=hand.mjs"
    run("node_modules/.bin/esbuild", *bundling.split(), "hand.ts", cwd=tmp_path)

    output = run("node", "--experimental-websocket", "hand.mjs", cwd=tmp_path)
    assert output.startswith("The least stake is 500 WIN\n")
    hands = re.findall(r"^(\w+): held (..),(..), board (\S{14}), pot 1000 WIN$", output, re.M)
    an, binh = sorted(hands)
    assert (an[0], binh[0], an[3]) == ("An", "Bình", binh[3])
    assert len({*an[1:3], *binh[1:3], *an[3].split(",")}) == 9


def test_the_reference_has_every_method_and_each_link_leads_to_one_heading():
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    anchors = [each.replace(".", "").lower() for each in re.findall(r"^#+ (\S+)$", page, re.M)]
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r"\]\(#(\w+)\)", page)) <= set(anchors)
    for method in RULES:
        assert f"| `{method.rpartition('.')[2]}` |" in page
