import { newCommandId } from "@riverlog/client";
import {
  TournamentAdminService,
  type TournamentListing,
  TournamentStatus,
} from "@riverlog/client/v1/tournament_pb";
import { useState } from "preact/hooks";
import { client } from "../client";
import { go, paths, route } from "../route";
import { PlanForm } from "../tournament/PlanForm";
import type { Plan } from "../tournament/plan";
import { TournamentList } from "../tournament/TournamentList";
import { hasEnded } from "../tournament/view";
import { Pending } from "../ui/loading";
import { announce } from "../ui/Notices";
import { usePolled } from "../ui/polling";
import { amountOf } from "../ui/questions";
import { Panel } from "../ui/records";
import { Tabs } from "../ui/Tabs";
import { whole, words } from "../words/language";
import { cashier } from "./Payments";
import { Act } from "./parts";

const admin = client.service(TournamentAdminService);

export function Tournaments() {
  const { plan: say, tournament } = words();
  const [list, setList] = useState("coming");
  if (route.value.page === "staff" && route.value.id === "new") {
    return (
      <Panel title={say.define}>
        <PlanForm full submit={say.announce} onSubmit={create} />
      </Panel>
    );
  }
  const define = (
    <a class="button" href={paths.staff("tournaments", "new")}>
      {say.define}
    </a>
  );
  return (
    <>
      <House />
      <Tabs
        options={[
          ["coming", tournament.coming],
          ["ended", tournament.ended],
        ]}
        chosen={list}
        onChoose={setList}
      />
      <Panel title={tournament.title} tools={define}>
        <TournamentList
          key={list}
          ended={list === "ended"}
          tools={(listing, reload) => <TournamentActs listing={listing} onDone={reload} />}
        />
      </Panel>
    </>
  );
}

async function create(plan: Plan, why: string) {
  await admin.createTournament({ commandId: newCommandId(), plan, why });
  announce(words().staff.done);
  go(paths.staff("tournaments"));
}

export function TournamentActs({
  listing,
  onDone,
}: {
  listing: TournamentListing;
  onDone(): void;
}) {
  const { plan: say } = words();
  const { tournamentId, paused, status, plan } = listing;
  if (hasEnded(listing)) return null;
  const shared = { about: plan?.name, onDone };
  return (
    <>
      <Act
        key={String(paused)}
        label={paused ? say.resume : say.pauseTournament}
        hint={paused ? undefined : say.pauseHint}
        act={({ why }) =>
          admin.pauseTournament({ tournamentId, paused: !paused, why, commandId: newCommandId() })
        }
        {...shared}
      />
      <Act
        label={say.cancel}
        hint={status === TournamentStatus.OPEN ? say.cancelOpenHint : say.cancelRunningHint}
        act={({ why }) => admin.cancelTournament({ tournamentId, why })}
        {...shared}
      />
    </>
  );
}

function House() {
  const { plan: say, money } = words();
  const house = usePolled(() => cashier.getHouse({}));
  const tools = (
    [
      [say.fund, 1n],
      [say.defund, -1n],
    ] as const
  ).map(([label, sign]) => (
    <Act
      key={label}
      label={label}
      about={say.house}
      hint={money.referenceHint}
      questions={{ amount: { label: money.amount }, reference: { label: money.reference } }}
      act={({ amount, reference, why }) =>
        cashier.fundHouse({ amount: sign * amountOf(amount), reference: reference.trim(), why })
      }
      onDone={house.retry}
    />
  ));
  return (
    <Panel title={say.house} tools={<div class="tools">{tools}</div>}>
      {house.answer ? (
        <p>{say.houseHolds(whole(house.answer.available))}</p>
      ) : (
        <Pending {...house} />
      )}
    </Panel>
  );
}
