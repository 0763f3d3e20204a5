import type { Player } from "@riverlog/client";
import { useEffect, useState } from "preact/hooks";
import { hasConsoleOnly, isStaff } from "./account/roles";
import { SecondFactorPage } from "./account/SecondFactor";
import { WalletPage } from "./account/WalletPage";
import { WelcomePage } from "./account/WelcomePage";
import { Banners } from "./Banners";
import { LimitsPage } from "./care/LimitsPage";
import { connection, connectionRefusal, player } from "./client";
import { Header } from "./Header";
import { HandsPage } from "./history/HandsPage";
import { ReplayPage } from "./history/ReplayPage";
import { ResultsPage } from "./history/ResultsPage";
import { InvitationPage } from "./lobby/Invitation";
import { LobbyPage } from "./lobby/LobbyPage";
import { OwnTables } from "./OwnTables";
import { VisitContext } from "./room/context";
import { Visit } from "./room/visit";
import { route } from "./route";
import { Console } from "./staff/Console";
import { CallOverDialog, Calls } from "./table/calls";
import { TablePage } from "./table/TablePage";
import { SeatCall } from "./tournament/News";
import { TournamentPage } from "./tournament/TournamentPage";
import { TournamentsPage } from "./tournament/TournamentsPage";
import { OverDialogs } from "./ui/Dialog";
import { Notices } from "./ui/Notices";
import { words } from "./words/language";
import { explain } from "./words/refusals";

export function App() {
  const isOffline = player.value && !hasConsoleOnly(player.value) && connection.value === "offline";
  const why = connectionRefusal.value ? explain(connectionRefusal.value) : words().shell.offline;
  return (
    <>
      {player.value ? <SignedIn key={player.value.id} player={player.value} /> : <WelcomePage />}
      <Notices lasting={isOffline ? why : undefined} />
    </>
  );
}

function SignedIn({ player }: { player: Player }) {
  const [visit] = useState(() => new Visit());
  useEffect(() => () => visit.end(), [visit]);
  return (
    <VisitContext.Provider value={visit}>
      <OverDialogs.Provider value={CallOverDialog}>
        <div class="shell">
          <Header player={player} />
          <Banners />
          <SeatCall />
          <OwnTables />
          <Page player={player} />
        </div>
      </OverDialogs.Provider>
      <Calls />
    </VisitContext.Provider>
  );
}

function Page({ player }: { player: Player }) {
  const where = route.value;
  if (player.needsSecondFactor) return <SecondFactorPage />;
  if (hasConsoleOnly(player)) return <Console player={player} />;
  switch (where.page) {
    case "staff":
      return isStaff(player) ? <Console player={player} /> : <LobbyPage />;
    case "limits":
      return isStaff(player) ? <LobbyPage /> : <LimitsPage />;
    case "results":
      return isStaff(player) ? <LobbyPage /> : <ResultsPage />;
    case "lobby":
      return <LobbyPage />;
    case "wallet":
      return <WalletPage />;
    case "hands":
      return <HandsPage player={player} />;
    case "hand":
      return <ReplayPage key={where.handId} handId={where.handId} />;
    case "invite":
      return <InvitationPage key={where.code} code={where.code} />;
    case "tournaments":
      return <TournamentsPage list={where.list} />;
    case "tournament":
      return <TournamentPage key={`${where.tournamentId} ${where.code}`} {...where} />;
    case "table":
      return <TablePage />;
  }
}
