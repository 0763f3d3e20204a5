/** The hashes and the public shuffle of docs/fairness.md. */

import { hmac } from "@noble/hashes/hmac";
import { sha256 } from "@noble/hashes/sha2";
import { concatBytes, utf8ToBytes } from "@noble/hashes/utils";

export const DECK_SIZE = 52;

export function handContext(tableId: string, number: bigint): Uint8Array {
  const counted = new DataView(new ArrayBuffer(8));
  counted.setBigUint64(0, number);
  return concatBytes(utf8ToBytes(tableId), new Uint8Array(counted.buffer));
}

export function cardHash(
  context: Uint8Array,
  position: number,
  card: string,
  salt: Uint8Array,
): Uint8Array {
  return labelled("card", context, Uint8Array.of(position), utf8ToBytes(card), salt);
}

export function commitmentOf(cardHashes: Uint8Array[]): Uint8Array {
  return labelled("deck", ...cardHashes);
}

/** The deck's positions in the order in which they are dealt. */
export function dealingOrder(
  commitment: Uint8Array,
  seeds: { seat: number; value: Uint8Array }[],
): number[] {
  const mixed = [...seeds]
    .sort((a, b) => a.seat - b.seat)
    .flatMap(({ seat, value }) => [Uint8Array.of(seat, value.length), value]);
  const bytes = keyedBytes(labelled("seeds", commitment, ...mixed));
  const order = Array.from({ length: DECK_SIZE }, (_, position) => position);
  for (let top = DECK_SIZE - 1; top > 0; top--) {
    const other = below(top + 1, bytes);
    [order[top], order[other]] = [order[other] as number, order[top] as number];
  }
  return order;
}

function labelled(label: string, ...fields: Uint8Array[]): Uint8Array {
  return sha256(concatBytes(utf8ToBytes(`riverlog/${label}`), ...fields));
}

/** A byte that would favour the low numbers is thrown away. */
function below(choices: number, bytes: Iterator<number, never>): number {
  for (;;) {
    const byte = bytes.next().value;
    if (byte < 256 - (256 % choices)) return byte % choices;
  }
}

function* keyedBytes(key: Uint8Array): Generator<number, never> {
  const counter = new DataView(new ArrayBuffer(4));
  for (let block = 0; ; block++) {
    counter.setUint32(0, block);
    const message = concatBytes(utf8ToBytes("riverlog/deal"), new Uint8Array(counter.buffer));
    yield* hmac(sha256, key, message);
  }
}
