import { client } from "../client";
import { TaskButton } from "../ui/Form";
import { announce } from "../ui/Notices";
import { whole, words } from "../words/language";

async function claimRefill(): Promise<void> {
  const { amount } = await client.claimRefill();
  announce(words().wallet.refilled(whole(amount)));
}

export function RefillButton() {
  return <TaskButton task={claimRefill}>{words().wallet.refill}</TaskButton>;
}
