import type { Player } from "@riverlog/client";
import { useState } from "preact/hooks";
import { AccountDialog } from "./account/AccountDialog";
import { hasConsoleOnly, isStaff } from "./account/roles";
import { balance } from "./client";
import { paths, route } from "./route";
import { IconButton } from "./ui/Icon";
import { LanguageSwitch } from "./ui/LanguageSwitch";
import { brief, whole, words } from "./words/language";

/** A phone's header has no room for more digits. The wallet shows them all. */
const BRIEF_FROM = 10n ** 12n;

export function Header({ player }: { player: Player }) {
  const { shell, account } = words();
  const [accountOpen, setAccountOpen] = useState(false);
  const current = route.value.page === "tournament" ? "tournaments" : route.value.page;
  const available = balance.value?.available;
  return (
    <header class="header">
      <a class="brand" href={paths.lobby} aria-label="Riverlog">
        <img src="/icon.svg" alt="" /> <span>Riverlog</span>
      </a>
      <nav aria-label={shell.pages}>
        {pagesOf(player).map(([page, path, label]) => (
          <a key={page} href={path} aria-current={current === page && "page"}>
            {label}
          </a>
        ))}
      </nav>
      <bdi class="own-name">{player.name}</bdi>
      {available !== undefined && (
        <a class="balance" href={paths.wallet}>
          {(available < BRIEF_FROM ? whole : brief)(available)} <small>WIN</small>
        </a>
      )}
      <LanguageSwitch brief />
      <IconButton
        class="quiet"
        name="user"
        label={account.title}
        onClick={() => setAccountOpen(true)}
      />
      {accountOpen && <AccountDialog player={player} onClose={() => setAccountOpen(false)} />}
    </header>
  );
}

function pagesOf(player: Player): (readonly [page: string, path: string, label: string])[] {
  const { shell, staff, care, tournament } = words();
  const office = ["staff", paths.staff(), staff.title] as const;
  if (hasConsoleOnly(player)) return [office];
  return [
    ["lobby", paths.lobby, shell.lobby],
    ["tournaments", paths.tournaments(), tournament.title],
    ["hands", paths.hands, shell.hands],
    ["wallet", paths.wallet, shell.wallet],
    isStaff(player) ? office : ["limits", paths.limits, care.title],
  ];
}
