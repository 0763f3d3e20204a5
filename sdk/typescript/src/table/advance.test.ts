import { create } from "@bufbuild/protobuf";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Reason } from "../gen/riverlog/v1/errors_pb.js";
import { Street } from "../gen/riverlog/v1/game_pb.js";
import { Choice, type ChooseInAdvance } from "../gen/riverlog/v1/table_pb.js";
import { SeatStatus, UpdateSchema } from "../gen/riverlog/v1/view_pb.js";
import { Shelf } from "../shelf.js";
import { scriptedTable } from "./scripted.test-kit.js";

const { UNSPECIFIED: NONE, CALL, CALL_ANY, CHECK_FOLD } = Choice;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function update({
  toCall = 500n,
  street = Street.FLOP,
  status = SeatStatus.PLAYING,
  actedAt = 0n,
  resumed = false,
  snapshot = false,
  lastSeq = 20n,
  recoveryId = "",
}) {
  return create(UpdateSchema, {
    ...{ snapshot, firstSeq: 11n, lastSeq, own: { seat: 1 } },
    table: {
      recovery: recoveryId ? { id: recoveryId } : undefined,
      seats: [{ seat: 1, toCall, status }],
      hand: { handId: "t-1", street, turn: { seat: 2 } },
    },
    happenings: [
      { seq: actedAt, kind: { case: "acted", value: { seat: 1 } } },
      ...(resumed ? [{ kind: { case: "resumed" as const, value: {} } }] : []),
    ],
  });
}

function open(...shelves: Parameters<typeof scriptedTable>) {
  const scripted = scriptedTable(...shelves);
  const sent = () => scripted.commands.map(({ kind }) => (kind.value as ChooseInAdvance).choice);
  const shown = () => [scripted.table.state.choice, scripted.table.state.earlierChoice];
  return { ...scripted, sent, shown };
}

/** A table at event 10 that has confirmed `choice`. */
async function holding(choice: Choice) {
  const opened = open();
  opened.watch.take(update({ snapshot: true, lastSeq: 10n }));
  void opened.table.chooseInAdvance(choice, 500n);
  await opened.answer();
  return opened;
}

test.each([
  ["stands while the hand goes on", CALL, {}, false, [CALL]],
  ["is sent again after a break", CALL, { actedAt: 9n }, true, [CALL, CALL]],
  ["is sent again after an outage at the table", CALL, { resumed: true }, false, [CALL, CALL]],
  ["to call any outlasts a raise", CALL_ANY, { toCall: 900n }, true, [CALL_ANY, CALL_ANY]],
])("a choice %s", async (_, choice, next, afterBreak, sendings) => {
  const { watch, answer, commands, sent, shown } = await holding(choice);
  if (afterBreak) watch.breakOff();
  watch.take(update(next));
  await answer();
  expect([sent(), shown()]).toEqual([sendings, [choice, NONE]]);
  expect(new Set(commands.map(({ id }) => id)).size).toBe(1);
});

test.each([
  ["to call lapses with its price", CALL, { toCall: 900n }],
  ["lapses when the player sits out", CALL_ANY, { status: SeatStatus.SITTING_OUT }],
  ["lapses with its street", CALL_ANY, { street: Street.TURN }],
  ["that was played during a break is not played twice", CALL_ANY, { actedAt: 11n }],
  ["lapses in a recovery", CALL_ANY, { snapshot: true, lastSeq: 10n, recoveryId: "r" }],
])("a choice %s", async (_, choice, next) => {
  const { watch, answer, sent, shown } = await holding(choice);
  watch.breakOff();
  watch.take(update(next));
  await answer();
  expect([sent(), shown()]).toEqual([[choice], [NONE, NONE]]);
});

test("a choice that a snapshot cannot vouch for is shown until it has been withdrawn", async () => {
  const { watch } = await holding(CALL_ANY);
  const newTab = open({ shelf: watch.line.shelf, tabShelf: new Shelf() });
  newTab.watch.take(update({ snapshot: true }));
  expect(newTab.shown()).toEqual([NONE, CALL_ANY]);
  await newTab.answer();
  expect([newTab.sent(), newTab.shown()]).toEqual([[NONE], [NONE, NONE]]);
});

test("a tab that is behind leaves another tab's choice alone", async () => {
  const { watch } = await holding(CALL_ANY);
  const behind = open({ shelf: watch.line.shelf, tabShelf: new Shelf() });
  behind.watch.take(update({ snapshot: true, lastSeq: 5n, street: Street.PREFLOP }));
  expect(behind.shown()).toEqual([CALL_ANY, NONE]);
});

test("no choice is kept that could not be shown or sent", async () => {
  const { table, sent, shown } = open();
  await expect(table.chooseInAdvance(CALL, 1.5 as never)).rejects.toMatchObject({
    reason: Reason.INVALID_FIELD,
  });
  table.unwatch();
  await expect(table.chooseInAdvance(CALL_ANY)).rejects.toMatchObject({ name: "Refusal" });
  expect([sent(), shown()]).toEqual([[], [NONE, NONE]]);
});

test("a refused choice takes the earlier one with it", async () => {
  const { table, answer, sent, shown } = await holding(CHECK_FOLD);
  const refused = expect(table.chooseInAdvance(CALL, 400n)).rejects.toThrow();
  await answer(Reason.STALE_TURN);
  await refused;
  expect(shown()).toEqual([NONE, CHECK_FOLD]);
  await answer();
  expect([sent(), shown()]).toEqual([
    [CHECK_FOLD, CALL, NONE],
    [NONE, NONE],
  ]);
});

test("a choice that crosses the playing of an earlier one is withdrawn", async () => {
  const { table, watch, answer, sent } = await holding(CALL);
  void table.chooseInAdvance(CALL_ANY);
  await vi.advanceTimersByTimeAsync(0);
  watch.take(update({ actedAt: 11n }));
  await answer();
  expect(sent()).toEqual([CALL, CALL_ANY, NONE]);
});

test("a withdrawal waits for the answer to its choice, so that it cannot overtake it", async () => {
  const { table, answer, sent } = await holding(CALL);
  void table.chooseInAdvance(CALL_ANY);
  await vi.advanceTimersByTimeAsync(0);
  void table.chooseInAdvance(NONE);
  await vi.advanceTimersByTimeAsync(0);
  expect(sent()).toEqual([CALL, CALL_ANY]);
  await answer();
  expect(sent()).toEqual([CALL, CALL_ANY, NONE]);
});

test("a withdrawal with no answer is sent again after a reload", async () => {
  const { table, watch } = await holding(CALL_ANY);
  void table.chooseInAdvance(NONE);
  const reloaded = open(watch.line);
  expect(reloaded.shown()).toEqual([NONE, CALL_ANY]);
  reloaded.watch.take(update({}));
  await reloaded.answer();
  expect([reloaded.sent(), reloaded.shown()]).toEqual([[NONE], [NONE, NONE]]);
});

test.each([
  [CALL_ANY, [CALL, CALL_ANY]],
  [NONE, [CALL, NONE, NONE]],
])("before the watch is back, only a withdrawal goes again", async (choice, sendings) => {
  const { table, watch, outbox, sent } = await holding(CALL);
  void table.chooseInAdvance(choice);
  await vi.advanceTimersByTimeAsync(0);
  watch.breakOff();
  outbox.sendAllAgain();
  expect(sent()).toEqual(sendings);
});
