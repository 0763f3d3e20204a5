import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { Outbox } from "../api/outbox";
import { Street } from "../gen/riverlog/v1/game_pb";
import { Choice, type Command } from "../gen/riverlog/v1/table_pb";
import { UpdateSchema } from "../gen/riverlog/v1/view_pb";
import { tabShelf } from "../storage";
import { Advance } from "./advance";

function update({
  toCall = 500n,
  street = Street.FLOP,
  actedAt = 0n,
  resumed = false,
  snapshot = false,
  lastSeq = 20n,
  recoveryId = "",
}) {
  return create(UpdateSchema, {
    snapshot,
    lastSeq,
    own: { seat: 1 },
    table: {
      recovery: recoveryId ? { id: recoveryId } : undefined,
      seats: [{ seat: 1, toCall }],
      hand: { handId: "t-1", street, turn: { seat: 2 } },
    },
    happenings: [
      { seq: actedAt, kind: { case: "acted", value: { seat: 1 } } },
      ...(resumed ? [{ kind: { case: "resumed" as const, value: {} } }] : []),
    ],
  });
}

test.each([
  ["stands while the hand goes on", Choice.CALL, {}, false, 1],
  ["is sent again after a break", Choice.CALL, { actedAt: 9n }, true, 2],
  ["is sent again after an outage at the table", Choice.CALL, { resumed: true }, false, 2],
  ["to call any outlasts a raise", Choice.CALL_ANY, { toCall: 900n }, true, 2],
  ["to call lapses with its price", Choice.CALL, { toCall: 900n }, true, 0],
  ["lapses with its street", Choice.CALL_ANY, { street: Street.TURN }, true, 0],
  [
    "that was played during a break is not played twice",
    Choice.CALL_ANY,
    { actedAt: 11n },
    true,
    0,
  ],
  ["that a snapshot cannot vouch for is dropped", Choice.CALL_ANY, { snapshot: true }, true, 0],
  [
    "lapses in a recovery, though all else comes again",
    Choice.CALL_ANY,
    { snapshot: true, lastSeq: 10n, recoveryId: "r" },
    true,
    0,
  ],
])("a choice %s", (_, choice, next, afterBreak, sendings) => {
  const sent: Command[] = [];
  const advance = new Advance(
    "t",
    new Outbox((command) => sent.push(command)),
    tabShelf,
    () => true,
  );
  void advance.choose(choice, update({ lastSeq: 10n }));
  advance.follow(update(next), afterBreak);
  expect(advance.chosen.value?.choice).toBe(sendings ? choice : undefined);
  expect(new Set(sent.map(({ id }) => id)).size).toBe(sendings || 1);
});

test.each([
  [Choice.CALL_ANY, 1],
  [Choice.UNSPECIFIED, 2],
])(
  "before the watch is back, of unanswered choices only a withdrawal goes again",
  (choice, sendings) => {
    const sent: Command[] = [];
    const outbox = new Outbox((command) => sent.push(command));
    void new Advance("t", outbox, tabShelf, () => false).choose(choice, update({}));
    outbox.sendAllAgain();
    expect(sent).toHaveLength(sendings);
  },
);
