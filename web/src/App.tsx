import type { Player } from "@riverlog/client";
import { useEffect, useState } from "preact/hooks";
import { WalletPage } from "./account/WalletPage";
import { WelcomePage } from "./account/WelcomePage";
import { connection, connectionRefusal, player } from "./client";
import { Header } from "./Header";
import { HandsPage } from "./history/HandsPage";
import { ReplayPage } from "./history/ReplayPage";
import { InvitationPage } from "./lobby/Invitation";
import { LobbyPage } from "./lobby/LobbyPage";
import { OwnTables } from "./OwnTables";
import { VisitContext } from "./room/context";
import { Visit } from "./room/visit";
import { route } from "./route";
import { CallOverDialog, Calls } from "./table/calls";
import { TablePage } from "./table/TablePage";
import { OverDialogs } from "./ui/Dialog";
import { Notices } from "./ui/Notices";
import { words } from "./words/language";
import { explain } from "./words/refusals";

export function App() {
  const isOffline = player.value && connection.value === "offline";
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
  switch (where.page) {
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
    case "table":
      return <TablePage />;
  }
}
