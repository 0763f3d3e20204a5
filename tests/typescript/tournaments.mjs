/** The installed package in tournaments. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { ActionKind, EntryStatus, Reason, TournamentStatus } from "@riverlog/client";
import { GRANT, guest, refusal, stateOf } from "./playing.mjs";

const PLAN = {
  name: "Friday",
  buyIn: 1_000n,
  structure: "deep",
  pace: { turnMs: 60_000, callMs: 0 },
};

/** Goes all-in at every turn until it is out or has won. Gives the tables at which it acted. */
async function pushToTheEnd(client, tournamentId) {
  const table = await client.tournaments.seat(tournamentId);
  const actedAt = new Set();
  const pushing = (async () => {
    for await (const _ of table) {
      const { turn, id } = table;
      if (!turn) continue;
      const isAllIn = turn.actions.some(({ kind }) => kind === ActionKind.ALL_IN);
      await table.act(isAllIn ? ActionKind.ALL_IN : ActionKind.CALL).catch((failure) => {
        if (failure.reason !== Reason.STALE_TURN) throw failure;
      });
      actedAt.add(id);
    }
  })();
  const entry = await client.tournaments.result(tournamentId);
  table.unwatch();
  await pushing;
  return { entry, actedAt };
}

test("a private tournament is entered by its code, left, and called off", async () => {
  const [host, friend] = [await guest(), await guest()];
  const { error } = await host.tournaments.createPrivate(PLAN).catch((failure) => failure);
  assert.equal(error.field, "plan.max_entries");
  const { listing, invitationCode } = await host.tournaments.createPrivate({
    ...PLAN,
    maxEntries: 3,
  });
  const { tournamentId } = listing;
  await assert.rejects(friend.tournaments.enter(tournamentId), refusal("INVITATION_REQUIRED"));
  await assert.rejects(host.tournaments.seat(tournamentId), refusal("NOT_ENTERED"));

  await stateOf(friend, ({ balance }) => balance);
  const { entryId } = await friend.tournaments.enter(tournamentId, invitationCode);
  await stateOf(
    friend,
    ({ entry, balance }) => entry?.entryId === entryId && balance?.available < GRANT,
  );
  const [seat, result] = [
    friend.tournaments.seat(tournamentId),
    friend.tournaments.result(tournamentId),
  ];
  const signal = AbortSignal.timeout(1_000);
  await assert.rejects(friend.tournaments.seat(tournamentId, { signal }), { name: "TimeoutError" });
  await friend.tournaments.withdraw(tournamentId);
  assert.deepEqual([await seat, (await result).status], [undefined, EntryStatus.REFUNDED]);
  await stateOf(friend, ({ balance }) => balance?.available === GRANT);

  await host.tournaments.cancelPrivate(tournamentId);
  const found = await friend.tournaments.get("", invitationCode);
  assert.equal(found.listing.status, TournamentStatus.CANCELLED);
});

test("the winner of two tables plays on at the final one with the same object", async () => {
  const players = await Promise.all([1, 2, 3, 4].map(() => guest()));
  const [{ tournaments }] = players;
  const { listing, invitationCode } = await tournaments.createPrivate({
    ...PLAN,
    maxEntries: 4,
    seats: 2,
  });
  const { tournamentId } = listing;
  for (const player of players) await player.tournaments.enter(tournamentId, invitationCode);
  await Promise.all(players.map((player) => player.tournaments.seat(tournamentId)));
  assert.deepEqual(
    (await tournaments.tables(tournamentId)).map(({ players }) => players),
    [2, 2],
  );

  const results = await Promise.all(players.map((player) => pushToTheEnd(player, tournamentId)));
  results.sort((a, b) => a.entry.place - b.entry.place);
  assert.deepEqual(
    results.map(({ entry }) => entry.prize),
    [2_600n, 1_400n, 0n, 0n],
  );
  assert.deepEqual(
    results.map(({ actedAt }) => actedAt.size),
    [2, 2, 1, 1],
  );
  const [first] = await tournaments.standings(tournamentId, "", { limit: 1 });
  assert.equal(first.entryId, results[0].entry.entryId);
  assert.deepEqual(
    (await tournaments.entries()).map(({ entry }) => entry.tournamentId),
    [tournamentId],
  );
  assert.ok(!(await tournaments.listings({ ended: true })).some((each) => each.private));
});
