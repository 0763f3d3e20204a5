/** The shortest way to a hand. The button keeps its place and its name, whatever the line above says. */

import type { Place, Room } from "@riverlog/client/v1/lobby_pb";
import { SeatStatus } from "@riverlog/client/v1/view_pb";
import { RefillButton } from "../account/Refill";
import { clamp, least, usualBuyIn } from "../amounts";
import { balance, client, places } from "../client";
import { exclusively } from "../locks";
import { go, paths } from "../route";
import { useTask } from "../ui/Form";
import { useGuard } from "../ui/guard";
import { announce } from "../ui/Notices";
import { blinds, whole, words } from "../words/language";
import { quickSeat } from "./SeatDialogs";

export function PlayNow({ room }: { room: Room }) {
  const { lobby: say } = words();
  const { busy, run } = useTask();
  const stake = room.minStake;
  const [min, max] = [stake * BigInt(room.minBuyInStakes), stake * BigInt(room.maxBuyInStakes)];
  const buyIn = least(clamp(usualBuyIn(stake), min, max), balance.value?.available ?? max);
  const seat = places.value?.find(isSeat);
  const broke = !seat && buyIn < min;
  const terms = broke ? say.broke : say.playNowTerms(blinds(stake), whole(buyIn));
  const guard = useGuard(seat ? "return" : String(buyIn));
  return (
    <>
      <p class="terms">{seat ? say.backToSeat : terms}</p>
      <div class="hero-buttons" {...guard.props}>
        <button
          type="button"
          class="primary big"
          disabled={broke}
          aria-busy={busy}
          onClick={() => run(() => playNow(room, seat ? undefined : buyIn))}
        >
          {say.playNow}
        </button>
        {broke && <RefillButton />}
      </div>
    </>
  );
}

function isSeat({ seat, status }: Place): boolean {
  return seat > 0 && status !== SeatStatus.LEAVING;
}

/** `buyIn` is what the page said that the tap may spend, if anything. */
function playNow(room: Room, buyIn?: bigint): Promise<void> {
  return exclusively("riverlog.seat", async () => {
    // The stream's list is absent just after a load, and can be behind another tab's buy-in.
    const seat = (await client.places()).find(isSeat);
    if (seat?.table) go(paths.table(seat.table.tableId, seat.invitationCode));
    else if (buyIn) await quickSeat(room, await stakeFor(room, buyIn), buyIn);
    else announce(words().lobby.seatGone, "bad");
  });
}

/**
 * Stake 0 lets the lobby choose the liveliest table that admits the buy-in. But where nobody plays
 * above the lowest stake, that could only be an idle table with dearer blinds.
 */
async function stakeFor(room: Room, buyIn: bigint): Promise<bigint> {
  const [minStake, maxStake] = [room.minStake + 1n, buyIn / BigInt(room.minBuyInStakes)];
  if (maxStake < minStake) return room.minStake;
  const dearer = await client.tables(room.roomId, {
    minStake,
    maxStake,
    minFreeSeats: 1,
    options: {},
  });
  return dearer.some(({ playing }) => playing > 0) ? 0n : room.minStake;
}
