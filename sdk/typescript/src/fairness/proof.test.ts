import { create, fromJson } from "@bufbuild/protobuf";
import { bytesToHex, hexToBytes } from "@noble/hashes/utils";
import { expect, test } from "vitest";
import vector from "../../../../tests/fairness/vectors.json" with { type: "json" };
import { RecoverySchema } from "../gen/riverlog/v1/game_pb.js";
import { type Proof, ProofSchema } from "../gen/riverlog/v1/history_pb.js";
import { cardHash, dealingOrder, handContext } from "./deal.js";
import { type Fault, replacementOf, replacementsOf, type Seen } from "./proof.js";
import { verdictOn } from "./verdict.js";

const published = () => fromJson(ProofSchema, vector.proof_for_seat_2_after_the_flop);

const witnessed = (): Seen => ({
  commitment: vector.commitment,
  seed: vector.seeds[2],
  seats: [...vector.seats],
  holeCards: { 2: [...vector.hole_cards[2]] },
  board: vector.board.slice(0, 3),
});

function checkProof(proof: Proof, seen: Seen) {
  const { status, fault } = verdictOn(`${proof.tableId}-${proof.number}`, proof, seen);
  return { status, fault };
}

test("hashes and shuffles agree with the published vector", () => {
  const context = handContext(vector.table_id, BigInt(vector.number));
  const hash = cardHash(context, 0, vector.hidden_order.slice(0, 2), hexToBytes(vector.salt_0));
  expect(bytesToHex(hash)).toBe(vector.card_hash_0);
  const commitment = hexToBytes(vector.commitment);
  expect(dealingOrder(commitment, published().seeds.reverse())).toEqual(vector.dealing_order);
  expect(dealingOrder(commitment, [])).toEqual(vector.dealing_order_with_no_seeds);
});

test.each([
  ["valid", {}],
  ["valid", { seed: undefined, beforeDeal: true }],
  ["seedTooLate", { seed: "33".repeat(32), ownSeat: 8 }],
  ["seedFromElsewhere", { seed: "33".repeat(32), ownSeat: 2 }],
  ["seenTooLate", { seed: undefined }],
])("the published proof is %s with %o", (status, notes) => {
  expect(checkProof(published(), { ...witnessed(), ...notes })).toEqual({ status });
});

test("an earlier hand's proof does not pass for a later one that repeats its deck", () => {
  expect(verdictOn(`${vector.table_id}-9`, published(), witnessed()).fault).toBe("otherHand");
});

test("the published Omaha proof covers four cards and both runs", () => {
  const { hole_cards, board, second_run } = vector.omaha_run_twice_after_the_flop;
  const proof = fromJson(ProofSchema, vector.omaha_proof_for_seats_2_and_5);
  const holeCards = { 2: hole_cards[2], 5: hole_cards[5] };
  const seen = { ...witnessed(), holeCards, board, secondRun: second_run, holeCardCount: 4 };
  expect(checkProof(proof, seen)).toEqual({ status: "valid" });
  expect(checkProof(proof, { ...seen, secondRun: [...second_run].reverse() }).fault).toBe("board");
  expect(checkProof(proof, { ...seen, holeCardCount: 2 }).fault).toBe("holeCards");
});

const flip = (bytes?: Uint8Array) => bytes?.set([(bytes[0] ?? 0) ^ 1]);
const change = (target: object | undefined, fields: object) => Object.assign(target ?? {}, fields);

const TAMPERINGS: [string, Fault, (proof: Proof, seen: Seen) => unknown][] = [
  ["a hidden card's hash", "commitment", (proof) => flip(proof.cardHashes[0])],
  ["the hashes' order", "commitment", (proof) => proof.cardHashes.reverse()],
  ["the kept commitment", "commitment", (_, seen) => change(seen, { commitment: "00".repeat(32) })],
  ["the number of hashes", "malformed", (proof) => proof.cardHashes.pop()],
  ["the form of the table's id", "malformed", (proof) => change(proof, { tableId: "abc" })],
  [
    "a seed's length",
    "malformed",
    (proof) => change(proof.seeds[1], { value: new Uint8Array(15) }),
  ],
  ["a seed's seat, to a repeat", "malformed", (proof) => change(proof.seeds[1], { seat: 2 })],
  ["a card, to no card", "malformed", (proof) => change(proof.openings[0], { card: "1x" })],
  ["the table", "opening", (proof) => change(proof, { tableId: "a".repeat(16) })],
  ["the hand's number", "opening", (proof) => change(proof, { number: 8n })],
  ["a salt", "opening", (proof) => flip(proof.openings[0]?.salt)],
  ["an opened card", "opening", (proof) => change(proof.openings[0], { card: "As" })],
  ["a position", "opening", (proof) => change(proof.openings[0], { position: 52 })],
  ["the openings, to a repeat", "opening", (proof) => proof.openings.push(...proof.openings)],
  ["the seats' order", "seats", (proof) => proof.seats.reverse()],
  ["another player's seed", "holeCards", (proof) => flip(proof.seeds[1]?.value)],
  ["the seeds, to lack one's own", "holeCards", (proof) => proof.seeds.shift()],
  ["the openings, to none", "holeCards", (proof) => proof.openings.splice(0)],
  ["the hole cards' order", "holeCards", (_, seen) => seen.holeCards[2]?.reverse()],
  [
    "the cards' seat",
    "holeCards",
    (_, seen) => change(seen, { holeCards: { 9: seen.holeCards[2] } }),
  ],
  ["the openings, to lack a board card", "board", (proof) => proof.openings.shift()],
  ["the board's order", "board", (_, seen) => seen.board.reverse()],
  ["the board, to an unproven turn", "board", (_, seen) => seen.board.push(vector.board[3] ?? "")],
  ["the commitment, unannounced", "swapped", (_, seen) => change(seen, { swapped: true })],
  ["a card that was already shown", "changed", (_, seen) => change(seen, { contradicted: true })],
];

test.each(TAMPERINGS)("changing %s is found out", (_, fault, tamper) => {
  const [proof, seen] = [published(), witnessed()];
  tamper(proof, seen);
  expect(checkProof(proof, seen)).toEqual({ status: "invalid", fault });
});

const recovery = (id: string, more = {}) =>
  create(RecoverySchema, {
    id,
    handNumber: 7n,
    timeMs: 1n,
    seq: 50n,
    replacedCommitment: Uint8Array.of(1),
    ...more,
  });
const [first, second] = [recovery("a"), recovery("b", { timeMs: 2n, seq: 53n })];
const furtherBack = recovery("c", { timeMs: 2n, seq: 20n, handNumber: 5n });
const ofTheDealtDeck = recovery("d", { replacedCommitment: hexToBytes(vector.commitment) });

test.each([
  ["listed and seen", [first], [first], "valid", "a"],
  ["listed only", [first, second], [], "valid", "a,b"],
  ["of an earlier hand, which undid this one", [], [furtherBack], "valid", "c"],
  ["that was itself lost", [], [first, furtherBack], "valid", "a,c"],
  ["left out", [], [first], "invalid", "a"],
  ["left out before another", [second], [first, second], "invalid", "a,b"],
  ["of the very deck that was dealt", [ofTheDealtDeck], [], "invalid", "d"],
  ["listed for another hand", [furtherBack], [], "invalid", "c"],
])("a replacement %s", (_, listed, announced, status, reported) => {
  const proof = { ...published(), replacements: listed };
  const seen = { ...witnessed(), replacements: announced.map(replacementOf) };
  expect(checkProof(proof, seen).status).toBe(status);
  expect(
    replacementsOf(proof, seen)
      .map(({ id }) => id)
      .join(),
  ).toBe(reported);
});
