/** The installed package while services are killed and the network fails. Tokens last 5 seconds. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { ActionKind, Choice } from "@riverlog/client";
import { Street } from "@riverlog/client/v1/game_pb";
import {
  BUY_IN,
  byTurn,
  checkOrCall,
  connect,
  GRANT,
  guest,
  headsUp,
  link,
  memoryStorage,
  playOut,
  ROOM,
  refusal,
  STAKE,
  stateOf,
} from "./playing.mjs";

const pids = JSON.parse(process.env.PIDS);

test("a hand goes on with no gap and no action twice when the gateway is killed", async () => {
  const an = await guest();
  const tables = await headsUp(an, await guest());
  const cards = [...tables[0].own.cards];
  const spans = [];
  const reading = (async () => {
    for await (const { firstSeq, lastSeq } of tables[0]) spans.push([firstSeq, lastSeq]);
  })();
  const [acting] = await byTurn(...tables);
  const calling = checkOrCall(acting);
  process.kill(pids.gateway, "SIGKILL");
  await stateOf(an, ({ connection }) => connection === "offline");
  assert.equal(tables[0].state.live, false);
  await calling;
  const handId = await playOut(...tables);

  const { steps, holeCards } = await an.hand(handId);
  assert.equal(steps.filter(({ happening }) => happening.kind.case === "acted").length, 8);
  assert.deepEqual(holeCards.find(({ seat }) => seat === 1).cards, cards);
  assert.equal((await an.checkDeal(handId)).fault, undefined);
  tables[0].unwatch();
  await reading;
  assert.ok(spans.length > 8);
  for (const [index, [firstSeq]] of spans.slice(1).entries())
    assert.equal(firstSeq, spans[index][1] + 1n);
});

test("a choice in advance outlives the table service", async () => {
  const [acting, waiting] = await byTurn(...(await headsUp(await guest(), await guest())));
  await waiting.chooseInAdvance(Choice.CALL_ANY);
  process.kill(pids.table, "SIGKILL");
  await acting.act(ActionKind.RAISE, 3_000n);
  await waiting.until(({ view }) => view.hand.street === Street.FLOP);
  assert.equal(waiting.view.hand.totalPot, 6_000n);
});

test("a call or a command whose answer was lost counts once", async () => {
  const [relay, direct] = [await link(), connect()];
  const client = await guest({}, relay.url);
  relay.loseAnswerTo("CreateTable");
  const table = await client.createTable(ROOM, STAKE, BUY_IN, { private: true });
  assert.equal(relay.losing, undefined);
  await direct.resume(client.refreshToken);
  const seen = await direct.watch(table.id);
  relay.mute();
  const toppingUp = table.topUp(1_000n);
  await seen.until(({ seat }) => seat.stack > BUY_IN);
  relay.cut();
  await toppingUp;
  assert.equal(table.seat.stack, BUY_IN + 1_000n);
  assert.equal((await client.balance()).available, GRANT - BUY_IN - 1_000n);
});

test("registering, a new password and a deletion succeed though their answers were lost", async () => {
  const relay = await link();
  const client = connect({}, relay.url);
  for (const [call, make] of [
    ["Register", () => client.register("Lost Answers", "first password")],
    ["ChangePassword", () => client.changePassword("first password", "second password")],
    ["DeleteAccount", () => client.deleteAccount("second password")],
  ]) {
    relay.loseAnswerTo(call);
    await make();
    assert.equal(relay.losing, undefined);
  }
  await assert.rejects(
    client.signIn("Lost Answers", "second password"),
    refusal("WRONG_CREDENTIALS"),
  );
});

test("a retry never runs as somebody who has signed in since", async () => {
  const [relay, other] = [await link(), await guest()];
  const client = await guest({}, relay.url);
  relay.loseAnswerTo("SignOut");
  const signingOut = client.signOut().catch((failure) => failure);
  await client.resume(other.refreshToken);
  assert.match((await signingOut).message, /Another player has signed in/);
  assert.equal(client.playerId, other.playerId);
  await connect().resume(other.refreshToken);
});

test("tokens are renewed on the open stream, and overwrite no newer session", async () => {
  const storage = memoryStorage();
  const [client, newer] = [await guest({ storage }), await guest({ storage })];
  const table = await client.createTable(ROOM, STAKE, BUY_IN, { private: true });
  const [tokens, connections] = [new Set(), new Set()];
  client.subscribe(({ connection }) => connections.add(connection));
  while (tokens.add(client.accessToken).size < 3) await new Promise((done) => setTimeout(done, 50));
  await table.sitOut();
  assert.deepEqual([...connections], ["online"]);
  assert.equal(connect({ storage }).refreshToken, newer.refreshToken);
});

test("a gateway out of reach is a refusal once the patience ends, and costs no session", async () => {
  const [relay, { refreshToken }] = [await link(), await guest()];
  const client = connect({ patienceMs: 700 }, relay.url);
  await client.resume(refreshToken);
  relay.mute();
  await assert.rejects(client.rooms(), refusal("UNAVAILABLE"));
  relay.down = true;
  relay.cut();
  await assert.rejects(client.balance(), {
    ...refusal("UNAVAILABLE"),
    message: /cannot be reached/,
  });
  await assert.rejects(client.watch("a".repeat(16)), refusal("UNAVAILABLE"));
  relay.down = false;
  assert.equal((await client.balance()).available, GRANT);
});
