// A bot that plays five hands and cashes out: node examples/bot.mjs [HTTP_URL]
// The URL is the gateway's, by default that of `make run`. It needs opponents there.

import { ActionKind, Client, Reason, Refusal } from "@riverlog/client";
import { SeatStatus } from "@riverlog/client/v1/view_pb";

const HANDS = 5;
// The table moved on before the command came, and the next update says where to.
const OVERTAKEN = [Reason.STALE_TURN, Reason.NOT_YOUR_TURN, Reason.NOT_SEATED];

function choose(turn, [first, second], stake) {
  const call = turn.actions.find(({ kind }) => kind === ActionKind.CALL);
  if (!call) return ActionKind.CHECK;
  return call.minAmount <= 4n * stake || first[0] === second[0] ? ActionKind.CALL : ActionKind.FOLD;
}

async function play(client) {
  await client.createGuest("", { bot: true });
  const [{ roomId, minStake: stake }] = await client.rooms();
  const buyIn = 100n * stake;
  const table = await client.quickSeat(roomId, buyIn, { stake });
  let [played, held] = [0, undefined];
  for await (const { happenings, table: view, own } of table) {
    const settled = happenings.filter(({ kind }) => kind.case === "settled");
    if (settled.some(({ kind }) => kind.value.handId === held?.handId)) {
      console.log(`Hand ${held.number}: held ${held.cards.join(" ")}`);
      if (++played === HANDS) break;
    }
    held = own?.cards.length ? { ...view.hand, cards: own.cards } : undefined;
    try {
      const { seat, turn } = table;
      if (!seat) await table.takeSeat(buyIn);
      else if (turn) await table.act(choose(turn, table.own.cards, stake));
      else if (table.own.topUpPrompt) await table.topUp(buyIn);
      else if (seat.status === SeatStatus.SITTING_OUT) await table.sitIn();
    } catch (refusal) {
      if (!OVERTAKEN.includes(refusal.reason)) throw refusal;
    }
  }
  await table.leave();
  await table.until(({ seat }) => !seat);
}

const client = new Client(process.argv[2] ?? "http://127.0.0.1:8400");
try {
  await play(client);
} catch (failure) {
  if (!(failure instanceof Refusal)) throw failure;
  console.error(failure.message);
  process.exitCode = 1;
} finally {
  client.close();
}
