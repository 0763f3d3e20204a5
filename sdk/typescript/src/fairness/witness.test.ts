import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { RecoverySchema, Street } from "../gen/riverlog/v1/game_pb.js";
import { TableViewSchema, UpdateSchema } from "../gen/riverlog/v1/view_pb.js";
import { Shelf } from "../shelf.js";
import { MAX_HANDS_KEPT, Witness } from "./witness.js";

const before = (hand: bigint, commitment: number) =>
  create(TableViewSchema, {
    hand: { number: hand - 1n },
    nextCommitment: Uint8Array.of(commitment),
  });

function inPlay(board: string[]) {
  const seats = [2, 5, 8].map((seat) => ({ seat, dealtIn: true }));
  const hand = { handId: "t-1", buttonSeat: 5, board, commitment: Uint8Array.of(0xbb) };
  return create(UpdateSchema, { table: { seats, hand }, own: { seat: 2, cards: ["As", "Kd"] } });
}

test("a deck that is swapped after the seed gets no new seed, and the first one is kept", () => {
  const witness = new Witness(new Shelf(), "an");
  const seed = witness.seedFor("t", before(1n, 0xaa));
  expect(seed?.value).toHaveLength(32);
  expect(witness.seedFor("t", before(1n, 0xbb))).toEqual(seed);
  expect(witness.seen("t-1")).toBeUndefined();
  witness.observe(inPlay([]));
  expect(witness.seen("t-1")).toMatchObject({
    commitment: "aa",
    swapped: true,
    seats: [8, 2, 5],
    holeCards: { 2: ["As", "Kd"] },
  });
});

test("seeds differ by hand, by commitment and by browser", () => {
  const [one, other] = [new Witness(new Shelf(), "an"), new Witness(new Shelf(), "an")];
  const seeds = [
    one.seedFor("t", before(1n, 1)),
    one.seedFor("t", before(2n, 2)),
    one.seedFor("t", before(3n, 1)),
    other.seedFor("t", before(1n, 1)),
  ];
  expect(new Set(seeds.map((seed) => seed?.value.join())).size).toBe(4);
});

test("a card that changes after it was shown is remembered", () => {
  const witness = new Witness(new Shelf(), "an");
  witness.observe(inPlay(["2c", "3c", "4c"]));
  witness.observe(inPlay(["2c", "3c", "4c", "5c"]));
  expect(witness.seen("t-1")?.contradicted).toBeUndefined();
  witness.observe(inPlay(["2c", "3c", "9h", "5c"]));
  expect(witness.seen("t-1")).toMatchObject({
    board: ["2c", "3c", "4c", "5c"],
    contradicted: true,
  });
});

test("a hand's end is noted even when the picture has moved on to the next", () => {
  const witness = new Witness(new Shelf(), "an");
  witness.observe(inPlay(["2c", "3c", "4c"]));
  const kinds = [
    { case: "board", value: { street: Street.TURN, cards: ["5c"] as string[] } },
    { case: "shown", value: { seat: 8, cards: ["Qs", "Qh"] as string[] } },
    { case: "dealt", value: { handId: "t-2", seats: [2, 5] as number[] } },
    { case: "shown", value: { seat: 5, cards: ["7s", "7h"] as string[] } },
  ] as const;
  witness.observe(create(UpdateSchema, { happenings: kinds.map((kind) => ({ kind })) }), "t-1");
  expect(witness.seen("t-1")?.board).toHaveLength(4);
  expect(witness.seen("t-1")?.holeCards).toEqual({ 2: ["As", "Kd"], 8: ["Qs", "Qh"] });
});

test("a hand that no picture showed is known to have the table's number of hole cards", () => {
  const witness = new Witness(new Shelf(), "an");
  witness.expect("t", before(1n, 0xaa));
  const happenings = [
    { kind: { case: "dealt" as const, value: { handId: "t-1", seats: [2, 5] } } },
  ];
  const table = { hand: { handId: "t-2", number: 2n, holeCardCount: 4 } };
  witness.observe(create(UpdateSchema, { tableId: "t", happenings, table }));
  expect(witness.seen("t-1")?.holeCardCount).toBe(4);
});

test("the notes are bounded, and the oldest go first", () => {
  const shelf = new Shelf();
  for (let age = 0; age < MAX_HANDS_KEPT; age++) {
    shelf.write(`riverlog.hand.an.old-${age}`, { seats: [1, 2], keptMs: -age });
  }
  const witness = new Witness(shelf, "an");
  witness.observe(inPlay([]));
  expect(shelf.keys("riverlog.hand.").length).toBeLessThanOrEqual(MAX_HANDS_KEPT);
  const kept = ["t-1", "old-0", `old-${MAX_HANDS_KEPT - 1}`].map((id) => !!witness.seen(id));
  expect(kept).toEqual([true, true, false]);
});

const recovery = { id: "r", handNumber: 2n, timeMs: 5n, replacedCommitment: Uint8Array.of(2) };

/** Hand `number` in play from the deck `deck`, with the deck `deck + 1` to follow. */
function play(witness: Witness, number: bigint, deck: number, recovered?: typeof recovery) {
  const hand = { handId: `t-${number}`, number, commitment: Uint8Array.of(deck) };
  const table = create(TableViewSchema, {
    hand,
    seats: [{ seat: 2, dealtIn: true }],
    nextCommitment: Uint8Array.of(deck + 1),
    recovery: recovered,
  });
  const cards = recovered ? ["2c", "2d"] : ["As", "Kd"];
  witness.observe(create(UpdateSchema, { tableId: "t", table, own: { seat: 2, cards } }));
  return witness.seedFor("t", table);
}

function replace(witness: Witness) {
  return witness.seedFor(
    "t",
    create(TableViewSchema, { ...before(2n, 0x12), recovery: create(RecoverySchema, recovery) }),
  );
}

test("a recovery starts afresh the notes of its hand and of all later ones, once", () => {
  const shelf = new Shelf();
  const witness = new Witness(shelf, "an");
  for (const number of [1, 2, 3]) play(witness, BigInt(number), number);
  expect(replace(witness)?.commitment).toEqual(Uint8Array.of(0x12));
  expect(["t-1", "t-2", "t-3"].map((id) => !!witness.seen(id))).toEqual([true, false, false]);
  for (const number of [2, 3, 4, 5]) play(witness, BigInt(number), 0x10 + number, recovery);
  const reloaded = new Witness(shelf, "an");
  play(reloaded, 5n, 0x15, recovery);
  const notes = [2, 3, 4, 5].map((number) => reloaded.seen(`t-${number}`));
  expect(notes.map((note) => note?.commitment)).toEqual(["12", "13", "14", "15"]);
  expect(notes.map((note) => note?.replacements?.length)).toEqual([1, 1, 1, 0]);
  expect(notes.every((note) => note?.seed && !note.swapped && !note.contradicted)).toBe(true);
});

test("one recovery excuses one change of commitment", () => {
  const witness = new Witness(new Shelf(), "an");
  replace(witness);
  play(witness, 2n, 0x77, recovery);
  expect(witness.seen("t-2")).toMatchObject({ commitment: "12", swapped: true });
});

test("a replaced deck that was first seen in play has no seed", () => {
  const witness = new Witness(new Shelf(), "an");
  play(witness, 1n, 1);
  play(witness, 2n, 0x12, recovery);
  expect(witness.seen("t-2")).toMatchObject({ commitment: "12", replacements: [{ id: "r" }] });
  expect(witness.seen("t-2")?.seed).toBeUndefined();
});

test("a tab that has yet to hear of a recovery spoils no note", () => {
  const shelf = new Shelf();
  const [quick, slow] = [new Witness(shelf, "an"), new Witness(shelf, "an")];
  play(quick, 1n, 1);
  replace(quick);
  play(slow, 2n, 2);
  play(quick, 2n, 0x12, recovery);
  expect(quick.seen("t-2")).toMatchObject({ commitment: "12", holeCards: { 2: ["2c", "2d"] } });
  expect(quick.seen("t-2")?.swapped).toBeUndefined();
});
