import { useState } from "preact/hooks";
import { isStaff } from "../account/roles";
import { client, player } from "../client";
import { go, paths, replaceRoute } from "../route";
import { Dialog } from "../ui/Dialog";
import { Tabs } from "../ui/Tabs";
import { words } from "../words/language";
import { OwnEntries } from "./OwnEntries";
import { PlanForm } from "./PlanForm";
import type { Plan } from "./plan";
import { TournamentList } from "./TournamentList";

export function TournamentsPage({ list }: { list: string }) {
  const { tournament: say, plan } = words();
  const [isCreating, setCreating] = useState(false);
  const mayPlay = !isStaff(player.value);
  const lists: [string, string][] = [
    ["", say.coming],
    ["ended", say.ended],
  ];
  if (mayPlay) lists.push(["yours", say.yours]);
  const chosen = lists.some(([each]) => each === list) ? list : "";
  async function create(planned: Plan) {
    const { listing, invitationCode } = await client.tournaments.createPrivate(planned);
    go(paths.tournament(listing?.tournamentId ?? "", invitationCode));
  }
  return (
    <main class="page">
      <div class="page-head">
        <h1>{say.title}</h1>
        {mayPlay && (
          <button type="button" onClick={() => setCreating(true)}>
            {plan.createPrivate}
          </button>
        )}
      </div>
      <Tabs
        options={lists}
        chosen={chosen}
        onChoose={(each) => replaceRoute(paths.tournaments(each))}
      />
      <section class="panel">
        {chosen === "yours" ? (
          <OwnEntries />
        ) : (
          <TournamentList key={chosen} ended={chosen === "ended"} />
        )}
      </section>
      {isCreating && (
        <Dialog title={plan.createPrivate} onClose={() => setCreating(false)}>
          <PlanForm submit={plan.create} onSubmit={create} />
        </Dialog>
      )}
    </main>
  );
}
