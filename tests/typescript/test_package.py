"""The npm package as a developer gets it: packed, installed outside the clone, and run for real."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.async_api import expect

from riverlog.client import Client, Table
from riverlog.client.tournaments import Tournaments
from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.local.secrets import read_secrets, staff_password
from tests.browser.visitor import chromium
from tests.harness.manual import ROOT, blocks, filled_in
from tests.harness.stored_events import count_query

pytestmark = pytest.mark.long

REACT = ["react@19.3.1", "react-dom@19.3.1", "@types/react@19.3.4"]
TOOLS = ROOT / "node_modules" / ".bin"
# The bots think for at most half a turn, and the time bank covers a slow machine and a restart.
TIMING = {"turn_ms": 100, "time_bank_ms": 120_000, "hand_pause_ms": 50, "street_pause_ms": 1}


def run(*command, cwd, **variables):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, timeout=170
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack("--bots", 2, timing=TIMING, access_token_s=5, allowed_origins="*")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    run("make", "-s", "node_modules", cwd=ROOT)
    packed = run("npm", "pack", "-s", "./sdk/typescript", "--pack-destination", folder, cwd=ROOT)
    (folder / "package.json").write_text('{"type": "module"}')
    quietly = ["--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"]
    run("npm", "install", *quietly, f"./{packed.strip()}", *REACT, cwd=folder)
    for script in (*Path(__file__).parent.glob("*.mjs"), ROOT / "examples" / "bot.mjs"):
        shutil.copy(script, folder)
    return folder


@pytest.mark.parametrize("scenarios", ["calls.mjs", "faults.mjs", "tournaments.mjs"])
def test_scenarios(stack, project, scenarios):
    pids = json.dumps({name: stack.pid(name) for name in ("gateway", "table")})
    password = read_secrets(DataFolder(stack.data_dir))[staff_password("operator")]
    given = {"GATEWAY": stack.http_url, "PIDS": pids, "OPERATOR_PASSWORD": password}
    report = run("node", "--test-reporter=tap", scenarios, cwd=project, **given)
    written = re.findall(r"^test\(", (project / scenarios).read_text("utf-8"), re.MULTILINE)
    assert f"# pass {len(written)}\n" in report
    stack.wait_ready()


def test_it_has_every_name_of_the_python_sdk(project):
    # A `Table` follows a tournament's moves by itself, so one call to `seat` stands for `play`.
    renamed = {"play": "seat"}
    files = {Client: "client.d.ts", Table: "table/table.d.ts", Tournaments: "tournaments.d.ts"}
    for kind, declarations in files.items():
        declared = (project / "node_modules/@riverlog/client/dist" / declarations).read_text()
        for name in (name for name in vars(kind) if not name.startswith("_")):
            camel = re.sub("_(.)", lambda match: match[1].upper(), renamed.get(name, name))
            assert re.search(rf"^    (get )?{camel}[(<]", declared, re.MULTILINE), name


def test_the_example_plays_five_hands_and_cashes_out(stack, project):
    cash_outs = count_query("cashed_out")
    [(before,)] = stack.sql(cash_outs)
    lines = run("node", "bot.mjs", stack.http_url, cwd=project).splitlines()
    numbers = {re.fullmatch(r"Hand (\d+): held .. ..", line)[1] for line in lines}
    assert len(lines) == len(numbers) == 5
    assert stack.sql(cash_outs)[0][0] > before


def test_the_manual_takes_a_developer_to_a_seat(stack, project):
    [script] = blocks("typescript.md", "From nothing to a seat", "js")
    script = filled_in(script, **{"http://127.0.0.1:8400": stack.http_url})
    (project / "seat.js").write_text(script, "utf-8")
    assert re.match(r"\[ '..', '..' \] \[", run("node", "seat.js", cwd=project))


async def test_the_manuals_react_hook_plays_from_another_origin(stack, project):
    [hook] = blocks("typescript.md", "In React", "tsx")
    (project / "Hand.tsx").write_text(hook, "utf-8")
    (project / "page.jsx").write_text(f"""
        import {{ Client }} from "@riverlog/client";
        import {{ createRoot }} from "react-dom/client";
        import {{ Hand }} from "./Hand";

        const client = new Client("{stack.http_url}", {{ storage: localStorage }});
        await client.createGuest();
        window.table = await client.quickSeat("binh-dan", 50_000n);
        createRoot(document.querySelector("main")).render(<Hand table={{table}} />);
    """)
    (project / "index.html").write_text('<main></main><script type="module" src="out.js"></script>')
    # The package's own declarations are checked too.
    checking = "--noEmit --strict --target es2022 --module nodenext --jsx react-jsx Hand.tsx"
    await asyncio.to_thread(run, TOOLS / "tsc", *checking.split(), cwd=project)
    bundling = "--bundle --format=esm --jsx=automatic --outfile=out.js page.jsx"
    await asyncio.to_thread(run, TOOLS / "esbuild", *bundling.split(), cwd=project)

    files = partial(SimpleHTTPRequestHandler, directory=project)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        async with chromium() as browser:
            page = await browser.new_page()
            await page.goto(f"http://127.0.0.1:{server.server_port}/")
            await expect(page.get_by_role("button", name="FOLD")).to_be_enabled()
            await expect(page.locator("p")).to_contain_text(re.compile(r"^\w\w \w\w FOLD"))
            number = await page.evaluate("Number(table.view.hand.number)")
            await page.get_by_role("button", name="FOLD").click()
            await page.wait_for_function("number => table.view.hand.number > number", arg=number)
        server.shutdown()
