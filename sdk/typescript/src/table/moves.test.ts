import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Witness } from "../fairness/witness.js";
import { Reason } from "../gen/riverlog/v1/errors_pb.js";
import { ActionKind, LeaveReason } from "../gen/riverlog/v1/game_pb.js";
import { PlayResponseSchema } from "../gen/riverlog/v1/table_pb.js";
import type { Listener, Request } from "../play/connection.js";
import { PlayStream, type StreamParts } from "../play/stream.js";
import { Shelf } from "../shelf.js";
import { PATIENCE_MS } from "./scripted.test-kit.js";

const wire = vi.hoisted(() => ({ sent: [] as Request[], listener: {} as Listener }));

vi.mock("../play/connection.js", () => ({
  Connection: class {
    constructor(_url: unknown, _session: unknown, _clock: unknown, listener: Listener) {
      Object.assign(wire, { listener, sent: [] });
    }
    send = (request: Request) => wire.sent.push(request);
  },
}));

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const settings = { tournament: { tournamentId: "cup" } };

function receive(frame: MessageInitShape<typeof PlayResponseSchema>) {
  wire.listener.received(create(PlayResponseSchema, frame));
}

function show(tableId: string, { seat = 0, turn = 0n, closed = false } = {}) {
  const table = { settings, closed, hand: turn ? { turn: { id: turn, seat } } : undefined };
  receive({ updates: [{ tableId, snapshot: true, lastSeq: 5n, own: { seat }, table }] });
}

function leaveAsItCloses(tableId: string, reason: LeaveReason) {
  const kind = { case: "left", value: { playerId: "an", reason } } as const;
  const table = { settings, closed: true };
  receive({ updates: [{ tableId, firstSeq: 6n, lastSeq: 6n, table, happenings: [{ kind }] }] });
}

function place(tableId: string) {
  receive({ playerUpdates: [{ places: { places: [{ seat: 1, table: { tableId, settings } }] } }] });
}

function sayMoved(tableId: string, movedToTableId: string) {
  receive({ watchesEnded: [{ tableId, movedToTableId, error: { reason: Reason.MOVED } }] });
}

function seatedAtA() {
  const shelf = new Shelf();
  const stream = new PlayStream({
    ...{ playerId: "an", patienceMs: PATIENCE_MS, sendSeeds: false, shelf, tabShelf: new Shelf() },
    witness: new Witness(shelf, "an"),
  } as StreamParts);
  const table = stream.watch("a", "code");
  place("a");
  show("a", { seat: 1, turn: 3n });
  return { stream, table };
}

test("a table goes along with its player, and so do its readers and its commands", async () => {
  const { stream, table } = seatedAtA();
  const updates = table[Symbol.asyncIterator]();
  const read = [await updates.next()];
  expect(table.turn?.id).toBe(3n);
  leaveAsItCloses("a", LeaveReason.MOVED);
  const nextTurn = table.until(({ state }) => state.turn);
  sayMoved("a", "b");
  expect(wire.sent).toContainEqual({
    case: "watch",
    value: { tableId: "b", invitationCode: "code" },
  });
  expect([table.id, table.live, table.state.ended]).toEqual(["b", false, false]);
  expect([...stream.store.state.tables.keys()]).toEqual(["b"]);
  await expect(table.act(ActionKind.FOLD)).rejects.toMatchObject({ reason: Reason.NOT_YOUR_TURN });

  show("b", { seat: 4, turn: 9n });
  void table.act(ActionKind.FOLD, 0n, { turn: await nextTurn });
  expect(wire.sent.at(-1)?.value).toMatchObject({ tableId: "b", kind: { value: { turn: 9n } } });
  read.push(await updates.next(), await updates.next());
  expect(read.map(({ value }) => value?.tableId)).toEqual(["a", "a", "b"]);
});

test("after a reconnect, the places lead to the new table, and on to the next", () => {
  const { table } = seatedAtA();
  place("b");
  expect(table.id).toBe("a");
  show("a", { closed: true });
  expect(table.id).toBe("b");
  show("b");
  place("c");
  expect(table.id).toBe("c");
});

test("places that lag behind do not lead back to the old table", () => {
  const { table } = seatedAtA();
  leaveAsItCloses("a", LeaveReason.MOVED);
  sayMoved("a", "b");
  show("b");
  expect(table.id).toBe("b");
});

test("a move to a table that is watched already shares that watch", () => {
  const { stream, table } = seatedAtA();
  const other = stream.watch("b", "");
  show("b", { seat: 4 });
  sayMoved("a", "b");
  expect(table.state).toEqual(other.state);
  sayMoved("b", "c");
  expect([table.id, other.id]).toEqual(["c", "c"]);
});

test("a player who is out is not taken to the seat of their next entry", () => {
  const { table } = seatedAtA();
  leaveAsItCloses("a", LeaveReason.KNOCKED_OUT);
  place("b");
  expect([table.id, table.state.ended]).toEqual(["a", true]);
});

test("a closed table ends in the end, if no other seat turns up", () => {
  const { table } = seatedAtA();
  show("a", { closed: true });
  receive({ watchesEnded: [{ tableId: "a", error: { reason: Reason.TABLE_CLOSED } }] });
  expect(table.state.ended).toBe(false);
  vi.advanceTimersByTime(PATIENCE_MS);
  expect(table.state.refusal?.reason).toBe(Reason.TABLE_CLOSED);
});

test("the gateway's own watch is given up if the old table was unwatched meanwhile", () => {
  seatedAtA().table.unwatch();
  sayMoved("a", "b");
  expect(wire.sent.at(-1)).toEqual({ case: "unwatch", value: "b" });
});
