/** The way to a seat at a table whose host lets nobody watch first. */

import { usualBuyIn } from "../amounts";
import { client } from "../client";
import type { WatchedTable } from "../room/table";
import { BuyInForm } from "../table/BuyInForm";
import { useAnswer } from "../ui/loading";
import { blinds, optionsOf, words } from "../words/language";

export function SitUnseen({ table }: { table: WatchedTable }) {
  const { table: say, lobby } = words();
  const listing = useAnswer(() => client.findInvitation(table.code), table.code).answer;
  const settings = listing?.settings;
  if (!settings) return null;
  const terms = [settings.name, `${lobby.blinds} ${blinds(settings.stake)}`, optionsOf(settings)];
  return (
    <div class="panel sit-unseen">
      <BuyInForm
        label={say.buyIn}
        submit={say.sitDown}
        range={{ min: settings.minBuyIn, max: settings.maxBuyIn }}
        stake={settings.stake}
        suggested={usualBuyIn(settings.stake)}
        onSubmit={(buyIn) => client.sitDown(table.id, buyIn, table.code).then(() => table.watch())}
      >
        <p class="hint">{terms.filter(Boolean).join(" · ")}</p>
      </BuyInForm>
    </div>
  );
}
