/** The staff console. It offers each role its own sections, and the server decides what is allowed. */

import type { Player } from "@riverlog/client";
import { Role } from "@riverlog/client/v1/account_pb";
import { paths, route } from "../route";
import { words } from "../words/language";
import { Cases } from "./Cases";
import { ChatReports } from "./ChatReports";
import { Log } from "./Log";
import { Maintenance } from "./Maintenance";
import { Payments } from "./Payments";
import { PlayerPage } from "./PlayerPage";
import { Players } from "./Players";
import { RakeShares } from "./RakeShares";
import { Report } from "./Report";
import { Team } from "./Team";
import { Tournaments } from "./Tournaments";

/** Each is for operators, and for the role beside it. */
const SECTIONS = [
  ["players", Players, Role.SUPPORT],
  ["chat", ChatReports, Role.SUPPORT],
  ["payments", Payments, Role.CASHIER],
  ["tournaments", Tournaments, Role.OPERATOR],
  ["report", Report, Role.OPERATOR],
  ["rake", RakeShares, Role.OPERATOR],
  ["cases", Cases, Role.AUDITOR],
  ["team", Team, Role.OPERATOR],
  ["maintenance", Maintenance, Role.OPERATOR],
  ["log", Log, Role.OPERATOR],
] as const;

export function Console({ player }: { player: Player }) {
  const { staff: say } = words();
  const { section = "", id = "" } = route.value.page === "staff" ? route.value : {};
  const own = SECTIONS.filter(([, , role]) => [role, Role.OPERATOR].includes(player.role));
  const [name, Section] = own.find(([each]) => each === section) ?? own[0] ?? SECTIONS[0];
  return (
    <main class="page console">
      <nav class="sections" aria-label={say.title}>
        {own.map(([each]) => (
          <a key={each} href={paths.staff(each)} aria-current={each === name && "page"}>
            {say.sections[each]}
          </a>
        ))}
      </nav>
      {name === "players" && id ? (
        <PlayerPage key={id} playerId={id} />
      ) : (
        <>
          <h1 class="spoken">{say.sections[name]}</h1>
          <Section />
        </>
      )}
    </main>
  );
}
