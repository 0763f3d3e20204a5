/** What the scenarios share: players, a heads-up game, and a network that fails. */

import { once } from "node:events";
import net from "node:net";
import { after } from "node:test";
import { ActionKind, Client, Reason } from "@riverlog/client";

export const GATEWAY = process.env.GATEWAY;
export const [ROOM, STAKE, BUY_IN, GRANT] = ["binh-dan", 500n, 50_000n, 1_000_000n];

const opened = [];
// The process ends only if closing leaves no socket and no timer.
after(() => {
  for (const each of opened) each.close();
});

export function connect(options, url = GATEWAY) {
  opened.push(new Client(url, options));
  return opened.at(-1);
}

export async function guest(options, url) {
  const client = connect(options, url);
  await client.createGuest();
  return client;
}

export function memoryStorage() {
  const items = new Map();
  return {
    get length() {
      return items.size;
    },
    key: (index) => [...items.keys()][index] ?? null,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
  };
}

/** Both players' tables, once the first hand is dealt. */
export async function headsUp(host, other) {
  const first = await host.createTable(ROOM, STAKE, BUY_IN, { private: true });
  const second = await other.watch(first.id, first.invitationCode);
  await second.takeSeat(BUY_IN);
  await Promise.all([first, second].map((table) => table.until(({ own }) => own.cards.length)));
  return [first, second];
}

/** The table whose player is to act, and then the other. */
export async function byTurn(...tables) {
  const latest = Math.max(...tables.map(({ seq }) => Number(seq)));
  const hasTurn = ({ seq, view }) => seq >= latest && view.hand?.turn;
  await Promise.all(tables.map((table) => table.until(hasTurn)));
  const acting = tables.find((table) => table.turn);
  return [acting, tables.find((table) => table !== acting)];
}

export function checkOrCall(table) {
  const canCheck = table.turn.actions.some(({ kind }) => kind === ActionKind.CHECK);
  return table.act(canCheck ? ActionKind.CHECK : ActionKind.CALL);
}

/** Plays the hand in play to its showdown, and gives its id. */
export async function playOut(...tables) {
  const { handId } = (await byTurn(...tables))[0].view.hand;
  for (;;) {
    const [acting] = await byTurn(...tables);
    await checkOrCall(acting);
    const { hand } = acting.view;
    if (hand.over || hand.handId !== handId) return handId;
  }
}

export const refusal = (name) => ({ name: "Refusal", reason: Reason[name] });

export function stateOf(client, predicate) {
  return new Promise((resolve) => client.subscribe((state) => predicate(state) && resolve(state)));
}

/** A TCP relay to the gateway. */
export async function link() {
  const { hostname, port } = new URL(GATEWAY);
  const pairs = new Set();
  const relay = { down: false, losing: undefined };
  const server = net.createServer((near) => {
    if (relay.down) return near.destroy();
    const far = net.connect(port, hostname);
    const end = () => near.destroy() && far.destroy();
    const pair = { end, answer: (data) => near.write(data) };
    pairs.add(pair);
    near.on("data", (data) => {
      if (relay.losing && data.includes(relay.losing)) [pair.answer, relay.losing] = [end];
      far.write(data);
    });
    far.on("data", (data) => pair.answer(data));
    for (const socket of [near, far]) socket.on("error", end).on("close", end);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    for (const { end } of pairs) end();
  };
  opened.push({ close: () => server.close() && cut() });
  return Object.assign(relay, {
    url: `http://127.0.0.1:${server.address().port}`,
    cut,
    /** The next request that holds `text` is served, and the line breaks in place of its answer. */
    loseAnswerTo(text) {
      relay.losing = text;
    },
    /** On the connections of now, nothing more reaches the client. */
    mute() {
      for (const pair of pairs) pair.answer = () => {};
    },
  });
}
