/** The installed package against a room in which nothing fails. */

import assert from "node:assert/strict";
import { test } from "node:test";
import * as exported from "@riverlog/client";
import { ActionKind, Choice, Client } from "@riverlog/client";
import { AdminService } from "@riverlog/client/v1/admin_pb";
import { Street } from "@riverlog/client/v1/game_pb";
import { ExportFormat, HistoryService } from "@riverlog/client/v1/history_pb";
import {
  BUY_IN,
  byTurn,
  checkOrCall,
  connect,
  GRANT,
  guest,
  headsUp,
  memoryStorage,
  playOut,
  ROOM,
  refusal,
  STAKE,
  stateOf,
} from "./playing.mjs";

test("it exports little, and none of its inner modules", async () => {
  assert.deepEqual(Object.keys(exported), [
    "ActionKind",
    "Choice",
    "Client",
    "EntryStatus",
    "Game",
    "Reason",
    "Refusal",
    "TournamentStatus",
    "newCommandId",
  ]);
  await assert.rejects(import("@riverlog/client/dist/shelf.js"), { code: /PATH_NOT_EXPORTED/ });
});

test("bad input is refused with its cause", async () => {
  assert.throws(() => new Client("127.0.0.1:8401"), /must begin with http/);
  const client = connect();
  await assert.rejects(client.balance(), refusal("TOKEN_MISSING"));
  await assert.rejects(client.signIn("Nobody", "wrong password"), refusal("WRONG_CREDENTIALS"));
  await client.createGuest();
  await assert.rejects(client.quickSeat(ROOM, 0.5), { message: /buy_in/ });
  await assert.rejects(client.watch("../x"), refusal("INVALID_FIELD"));
  await assert.rejects(client.watch("a".repeat(16)), refusal("TABLE_NOT_FOUND"));
  await assert.rejects(client.statement({ limit: 0 }), refusal("INVALID_FIELD"));
  await assert.rejects(client.claimRefill(), refusal("REFILL_NOT_DUE"));
  const { error } = await client.createTable(ROOM, 2n, BUY_IN).catch((failure) => failure);
  assert.equal(error.limit, STAKE);
  client.close();
  await assert.rejects(client.rooms(), { message: "The client is closed." });
});

test("a guest registers, changes the password, and deletes the account", async () => {
  const [client, other] = [await guest(), connect()];
  const { playerId } = client;
  await client.register("Tạ Quang", "first password");
  assert.deepEqual([client.playerId, client.state.player.guest], [playerId, false]);
  await other.signIn("Tạ Quang", "first password");
  const lapsed = stateOf(other, ({ lapse }) => lapse);
  await client.changePassword("first password", "second password");
  assert.equal((await lapsed).player, undefined);
  await assert.rejects(other.balance(), refusal("TOKEN_INVALID"));
  await client.signOut();
  await client.signIn("Tạ Quang", "second password");
  await client.deleteAccount("second password");
  assert.deepEqual([client.playerId, client.refreshToken, client.accessToken], ["", "", ""]);
});

test("a session goes on from the storage, and outlives a sign-out that does not end it", async () => {
  const storage = memoryStorage();
  const { playerId, refreshToken } = await guest({ storage });
  const reloaded = connect({ storage });
  assert.equal(reloaded.playerId, playerId);
  assert.equal((await reloaded.balance()).available, GRANT);
  await reloaded.signOut({ endSession: false });
  assert.equal(connect({ storage }).playerId, "");
  await reloaded.resume(refreshToken);
  await reloaded.signOut();
  await assert.rejects(reloaded.resume(refreshToken), refusal("TOKEN_INVALID"));
});

test("a session that the first release's web client stored goes on", async () => {
  const [{ playerId: id, refreshToken }, storage] = [await guest(), memoryStorage()];
  const stored = { id, name: "An", guest: true, auditor: false, refreshToken };
  storage.setItem("riverlog.session", JSON.stringify(stored));
  assert.equal((await connect({ storage }).balance()).available, GRANT);
});

test("a suspended player is told so, and keeps the session", async () => {
  const [client, operator] = [await guest(), connect()];
  await operator.signIn("operator", process.env.OPERATOR_PASSWORD);
  const table = await client.createTable(ROOM, STAKE, BUY_IN, { private: true });
  const { playerId } = client;
  const ended = assert.rejects(
    table.until(() => false),
    refusal("SUSPENDED"),
  );
  await operator.service(AdminService).setSuspended({ playerId, suspended: true, why: "A test" });
  await ended;
  assert.equal((await stateOf(client, (state) => state.refusal)).player.id, playerId);
});

test("after a reload the first update tells the hand from its deal", async () => {
  const options = { storage: memoryStorage(), tabStorage: memoryStorage() };
  const client = await guest(options);
  const [{ id }] = await headsUp(client, await guest());
  client.close();
  const { value } = await (await connect(options).watch(id))[Symbol.asyncIterator]().next();
  assert.equal(value.happenings[0].kind.case, "dealt");
});

test("the lobby lists a new table, and a move takes the player there", async () => {
  const [host, mover] = [await guest(), await guest()];
  const target = await host.createTable(ROOM, 700n, BUY_IN, { name: "Target", seats: 3 });
  await target.sitOut();
  const start = await mover.createTable(ROOM, 700n, BUY_IN, { private: true });
  assert.equal((await host.findInvitation(start.invitationCode)).tableId, start.id);
  const listed = await mover.tables(ROOM, { minStake: 700n, maxStake: 700n });
  assert.deepEqual(
    listed.map(({ tableId }) => tableId),
    [target.id],
  );
  const moving = mover.move(start, BUY_IN, { toTableId: target.id });
  for await (const tables of host.watchTables(ROOM)) {
    if (tables.find(({ tableId }) => tableId === target.id).freeSeats === 1) break;
  }
  assert.equal((await moving).seat.stack, BUY_IN);
  assert.deepEqual([...mover.state.tables.keys()], [target.id]);
  assert.deepEqual(
    (await mover.places()).map(({ table }) => table.tableId),
    [target.id],
  );
  await (await moving).leave();
  for await (const { balance } of mover.feed()) if (balance?.available === GRANT) break;
  assert.equal((await mover.statement({ limit: 3 })).length, 3);
});

test("a choice in advance is played, a withdrawn one is not, and chat arrives", async () => {
  const [acting, waiting] = await byTurn(...(await headsUp(await guest(), await guest())));
  await waiting.chooseInAdvance(Choice.CHECK_FOLD);
  assert.equal(waiting.state.choice, Choice.CHECK_FOLD);
  await waiting.chooseInAdvance(Choice.UNSPECIFIED);
  await acting.act(ActionKind.RAISE, 2_000n);
  await waiting.until((table) => table.turn);
  await acting.chooseInAdvance(Choice.CALL_ANY);
  await waiting.act(ActionKind.RAISE, 6_000n);
  await acting.until(({ view }) => view.hand.street === Street.FLOP);
  assert.deepEqual([acting.view.hand.totalPot, acting.state.choice], [12_000n, Choice.UNSPECIFIED]);
  await assert.rejects(acting.act(ActionKind.FOLD), { name: "Refusal" });
  await waiting.chat("<b>chào</b>");
  assert.equal((await acting.chatLines().next()).value.text, "<b>chào</b>");
});

test("a deal is checked on the device that seeded it, on a second one, and on one that was off", async () => {
  const [an, binh] = [await guest(), await guest({ sendSeeds: false })];
  const [phone, laptop] = [connect(), connect()];
  for (const device of [phone, laptop]) await device.resume(an.refreshToken);
  const tables = await headsUp(an, binh);
  // The seed for the second hand is in once a later command has been answered.
  await tables[0].setAutoTopUp(BUY_IN);
  await phone.watch(tables[0].id);
  await playOut(...tables);
  const handId = await playOut(...tables);

  const statuses = [an, phone, laptop, binh].map(
    async (client) => (await client.checkDeal(handId)).status,
  );
  assert.deepEqual(await Promise.all(statuses), ["valid", "seedFromElsewhere", "noNotes", "valid"]);
  const [proof, withoutNotes] = [await an.proof(handId), await laptop.checkDeal(handId)];
  assert.deepEqual(
    proof.seeds.map(({ value }) => value.join()),
    [tables[0].seeds[1].seed.join()],
  );
  assert.deepEqual([withoutNotes.board.length, tables[1].seeds], [5, []]);
  proof.openings[0].salt[0] ^= 1;
  assert.equal(tables[0].checkDeal(proof).fault, "opening");

  assert.equal((await an.hands({ tableId: tables[0].id, limit: 1 }))[0].handId, handId);
  const request = { filter: { handId }, format: ExportFormat.PHH };
  for await (const { text } of an.service(HistoryService).exportHands(request))
    assert.match(text, /variant/);
  const stranger = (await guest()).service(HistoryService).exportHands({ format: 0 });
  await assert.rejects(stranger[Symbol.asyncIterator]().next(), refusal("INVALID_FIELD"));
  await checkOrCall((await byTurn(...tables))[0]);
});
