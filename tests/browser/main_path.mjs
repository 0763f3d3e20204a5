/**
 * `node main_path.mjs FIREFOX HTTP_URL TABLE_NAME`: a guest sits, checks or calls a hand down with a
 * reload on the flop, and verifies the deal. Prints what the page showed, for test_firefox.py to judge.
 * Its input must end once the hand is in the history, which follows the table by a moment.
 */

import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { inFirefox } from "./firefox.mjs";

const [firefox, url, tableName] = process.argv.slice(2);
const LAYOUT_FAULTS = readFileSync(new URL("layout_faults.mjs", import.meta.url), "utf8");
const SIZES = [
  { width: 360, height: 640 },
  { width: 640, height: 360 },
  { width: 1280, height: 800 },
];
const TURN = 'form[aria-label="Your actions"]';

/** Waits for an element that shows, takes input, and whose text matches. */
function find(page, selector, pattern = /(?:)/) {
  const search = (selector, source) =>
    [...document.querySelectorAll(selector)].find(
      (element) =>
        new RegExp(source).test(element.textContent.trim()) &&
        element.checkVisibility({ visibilityProperty: true }) &&
        !element.closest(":disabled, [aria-disabled=true]"),
    );
  return page.waitForFunction(search, {}, selector, pattern.source).catch(async (cause) => {
    const shown = await page.evaluate(() => document.body.textContent);
    throw new Error(`No ${selector} ${pattern} in:\n${shown}`, { cause });
  });
}

const press = async (...what) => (await find(...what)).click();
const textOf = async (...what) => (await find(...what)).evaluate((element) => element.textContent);

/** The cards that are face up there, once there are that many. */
async function cards(page, selector, count) {
  await find(page, `${selector} [data-card]:nth-child(${count})`);
  return page.$$eval(`${selector} [data-card]`, (all) => all.map((card) => card.dataset.card));
}

async function faultsAtEachSize(page) {
  const options = { apart: ".plate, .hole, .board, .pot, .dock", within: "body" };
  const faults = [];
  for (const size of SIZES) {
    await page.setViewport(size);
    await page.evaluate(async () => {
      for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
      await document.fonts.ready;
    });
    const check = `(() => { ${LAYOUT_FAULTS}; return layoutFaults(${JSON.stringify(options)}); })()`;
    faults.push(...(await page.evaluate(check)).map((fault) => `${size.width} wide: ${fault}`));
  }
  return faults;
}

async function mainPath(page) {
  const seen = { errors: [] };
  page.on("pageerror", (error) => seen.errors.push(error.message));
  const checkOrCall = () => press(page, `${TURN} button`, /^(Check|Call)/);

  await page.goto(url);
  seen.browser = await page.evaluate(() => navigator.userAgent);
  await press(page, "button", /^Play as a guest$/);
  const row = await find(page, "tr", new RegExp(tableName));
  await (await row.$("a")).click();
  await press(page, ".dock button", /^Sit down/);
  await press(page, "dialog button", /^Sit down/);
  seen.held = await cards(page, ".seat.own", 2);
  await checkOrCall();

  await cards(page, ".board", 3);
  await page.reload();
  seen.flop = await cards(page, ".board", 3);
  seen.heldAfterReload = await cards(page, ".seat.own", 2);
  seen.pot = await textOf(page, ".pot");
  await find(page, `${TURN} button`, /^Check/);
  seen.layoutFaults = await faultsAtEachSize(page);
  for (const count of [3, 4, 5]) {
    seen.board = await cards(page, ".board", count);
    await checkOrCall();
  }
  await find(page, ".result b");

  await text(process.stdin);
  await press(page, "a", /^Hands$/);
  await press(page, "a", /^Hand #1$/);
  await press(page, "button", /^Verify this deal$/);
  seen.verdict = await textOf(page, "dialog [role=status] :is(h2, h3)");
  return seen;
}

console.log(JSON.stringify(await inFirefox(firefox, mainPath)));
