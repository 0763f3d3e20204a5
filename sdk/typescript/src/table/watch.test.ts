import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Reason } from "../gen/riverlog/v1/errors_pb.js";
import { ActionKind, Doubt } from "../gen/riverlog/v1/game_pb.js";
import { type TableViewSchema, UpdateSchema } from "../gen/riverlog/v1/view_pb.js";
import { MAX_UNANSWERED } from "../play/outbox.js";
import { errorOf, PATIENCE_MS, scriptedTable } from "./scripted.test-kit.js";
import { MAX_UNREAD_UPDATES } from "./watch.js";

const doubt = Doubt.COMMITS_LOST;
const recovery = { id: "r", doubt, handNumber: 4n };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function open(...shelves: Parameters<typeof scriptedTable>) {
  const scripted = scriptedTable(...shelves);
  type View = Omit<MessageInitShape<typeof TableViewSchema>, "$typeName">;
  const take = (firstSeq: bigint, lastSeq: bigint, view: View = {}) => {
    const seated = { tableId: "t", own: { seat: 1 }, table: { seats: [{ seat: 1 }], ...view } };
    const span = { snapshot: firstSeq === 1n, firstSeq, lastSeq };
    scripted.watch.take(create(UpdateSchema, { ...span, ...seated }));
  };
  return { ...scripted, take };
}

test("a watch names its recovery, also after a reload, and goes on from a lower number", () => {
  const { table, watch, take, requests } = open();
  take(1n, 90n);
  watch.ask();
  expect(requests.at(-1)?.value).toMatchObject({ afterSeq: 90n, recoveryId: "" });
  watch.cutOff(errorOf(Reason.CANNOT_RESUME));
  expect(requests.at(-1)?.value).not.toHaveProperty("afterSeq");
  take(1n, 40n, { recovery });
  const reloaded = open(watch.line);
  reloaded.watch.ask();
  expect(reloaded.requests.at(-1)?.value).toMatchObject({ afterSeq: 40n, recoveryId: "r" });
  take(41n, 42n, { recovery });
  expect(table.seq).toBe(42n);
});

test("a repeat is dropped, and a gap is asked for again, once", () => {
  const { table, take, requests } = open();
  take(1n, 10n);
  take(9n, 10n);
  take(14n, 15n);
  take(16n, 16n);
  expect([table.seq, table.state.live]).toEqual([10n, false]);
  expect(requests.map(({ value }) => value)).toMatchObject([{ afterSeq: 10n }]);
  take(11n, 16n);
  expect([table.seq, table.state.live]).toEqual([16n, true]);
});

test.each([
  ["a voided hand", 3n, { number: 3n, voided: true }, { doubt, voided: 3n }],
  ["nothing between hands", 3n, { number: 3n, over: true }, { doubt }],
  ["lost hands", 9n, { number: 3n, voided: true }, { doubt, voided: 3n, undoneFrom: 4n }],
  ["what it cannot tell", 3n, { number: 5n }, { doubt, voided: "unknown" }],
])("a recovery reports %s", (_, number, hand, setback) => {
  const { table, take } = open();
  take(1n, 90n, { hand: { number } });
  take(1n, 38n, { hand: { number: 3n } });
  take(1n, 40n, { hand, recovery });
  expect(table.state.setback).toEqual(setback);
});

test("a recovery from before the first look is no news", () => {
  const { table, take } = open();
  take(1n, 40n, { recovery });
  take(1n, 50n, { recovery });
  expect(table.state.setback).toBeUndefined();
});

test("a table that is gone has no turn, and refuses its readers and waiters", async () => {
  const { table, watch, take } = open();
  take(1n, 90n, { hand: { turn: { id: 90n, seat: 1 } } });
  const [updates, waiting] = [table[Symbol.asyncIterator](), table.until(() => false)];
  await updates.next();
  watch.cutOff(errorOf(Reason.TABLE_NOT_FOUND));
  const refusal = { reason: Reason.TABLE_NOT_FOUND };
  expect(table.state).toMatchObject({ turn: undefined, live: false, ended: true, refusal });
  await expect(updates.next()).rejects.toMatchObject(refusal);
  await expect(waiting).rejects.toMatchObject(refusal);
});

test("a closed table ends its readers quietly, after its last update", async () => {
  const { table, take } = open();
  take(1n, 10n);
  const updates = table[Symbol.asyncIterator]();
  await updates.next();
  take(11n, 11n, { closed: true });
  expect((await updates.next()).value?.lastSeq).toBe(11n);
  expect((await updates.next()).done).toBe(true);
  expect(table.state.refusal?.reason).toBe(Reason.TABLE_CLOSED);
});

test("a code that comes while a watch is being refused gets its own try", () => {
  const { table, watch, requests } = open();
  watch.ask();
  watch.useCode("secret");
  watch.cutOff(errorOf(Reason.INVITATION_REQUIRED));
  vi.runOnlyPendingTimers();
  expect(requests.at(-1)?.value).toMatchObject({ invitationCode: "secret" });
  watch.cutOff(errorOf(Reason.INVITATION_REQUIRED));
  expect(table.state.ended).toBe(true);
});

test("a reader who falls far behind gets one snapshot", async () => {
  const { table, take } = open();
  take(1n, 1n);
  const updates = table[Symbol.asyncIterator]();
  await updates.next();
  const lastSeq = BigInt(MAX_UNREAD_UPDATES) + 2n;
  for (let seq = 2n; seq <= lastSeq; seq++) take(seq, seq);
  expect((await updates.next()).value).toMatchObject({ snapshot: true, lastSeq });
});

test("the state is the same object until something changes, and listeners can stop", () => {
  const { table, watch, take } = open();
  const heard: bigint[] = [];
  const stop = table.subscribe(({ update }) => heard.push(update?.lastSeq ?? 0n));
  take(1n, 10n);
  const { state } = table;
  watch.showChoice();
  expect(table.state).toBe(state);
  stop();
  take(11n, 11n);
  expect([heard, state.update?.lastSeq]).toEqual([[0n, 10n], 10n]);
});

test("an action answers the turn that was read, and never a later one", async () => {
  const { table, take, commands } = open();
  await expect(table.act(ActionKind.FOLD)).rejects.toMatchObject({ reason: Reason.NOT_YOUR_TURN });
  take(1n, 10n, { hand: { turn: { id: 10n, seat: 1 } } });
  expect(table.turn?.id).toBe(10n);
  take(11n, 14n, { hand: { turn: { id: 14n, seat: 1 } } });
  void table.act(ActionKind.CALL);
  expect(commands.map(({ kind }) => kind.value)).toMatchObject([{ turn: 10n }]);
});

test("a command resolves once the picture shows it", async () => {
  const { table, take, answer } = open();
  take(1n, 10n);
  const done = vi.fn();
  void table.sitOut().then(done);
  await answer(undefined, 11n);
  expect(done).not.toHaveBeenCalled();
  take(11n, 11n);
  await vi.advanceTimersByTimeAsync(0);
  expect(done).toHaveBeenCalled();
});

test("a replaced deck gets a new seed", () => {
  const { table, take, commands } = open();
  take(1n, 90n, { hand: { number: 3n }, nextCommitment: Uint8Array.of(1) });
  take(1n, 40n, { hand: { number: 3n }, nextCommitment: Uint8Array.of(2), recovery });
  expect(commands.map(({ seed }) => seed?.commitment[0])).toEqual([1, 2]);
  expect(commands[0]?.seed?.value).not.toEqual(commands[1]?.seed?.value);
  expect(table.seeds.map(({ handNumber }) => handNumber)).toEqual([4n, 4n]);
});

test("a command is tried again under its id, until the patience ends", async () => {
  const { table, commands, answer } = open();
  const refused = expect(table.topUp(5n)).rejects.toMatchObject({ reason: Reason.UNAVAILABLE });
  await answer(Reason.UNAVAILABLE);
  await vi.advanceTimersByTimeAsync(PATIENCE_MS);
  await refused;
  expect(commands).toEqual([commands[0], commands[0]]);
});

test("sitting in too often is told, and not tried again behind the player's back", async () => {
  const { table, answer } = open();
  const refused = expect(table.sitIn()).rejects.toMatchObject({ reason: Reason.RATE_LIMITED });
  await answer(Reason.RATE_LIMITED);
  await refused;
});

test("what cannot be sent is refused at once", async () => {
  const { table, commands } = open();
  const invalid = { reason: Reason.INVALID_FIELD };
  await expect(table.topUp(1.5 as unknown as bigint)).rejects.toMatchObject(invalid);
  await expect(table.chat("x".repeat(5_000))).rejects.toMatchObject(invalid);
  for (let sent = 0; sent < MAX_UNANSWERED; sent++) void table.sitOut();
  await expect(table.sitOut()).rejects.toMatchObject({ reason: Reason.UNAVAILABLE });
  expect(commands).toHaveLength(MAX_UNANSWERED);
});
