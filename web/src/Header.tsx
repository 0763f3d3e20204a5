import type { Player } from "@riverlog/client";
import { useState } from "preact/hooks";
import { AccountDialog } from "./account/AccountDialog";
import { balance } from "./client";
import { paths, route } from "./route";
import { Icon } from "./ui/Icon";
import { LanguageSwitch } from "./ui/LanguageSwitch";
import { whole, words } from "./words/language";

export function Header({ player }: { player: Player }) {
  const { shell, account } = words();
  const [accountOpen, setAccountOpen] = useState(false);
  return (
    <header class="header">
      <a class="brand" href={paths.lobby}>
        <img src="/icon.svg" alt="" /> <span>Riverlog</span>
      </a>
      <nav aria-label={shell.pages}>
        {(["lobby", "hands", "wallet"] as const).map((page) => (
          <a key={page} href={paths[page]} aria-current={route.value.page === page && "page"}>
            {shell[page]}
          </a>
        ))}
      </nav>
      {balance.value && (
        <a class="balance" href={paths.wallet}>
          {whole(balance.value.available)} <small>WIN</small>
        </a>
      )}
      <LanguageSwitch brief />
      <button
        type="button"
        class="quiet who"
        aria-label={account.title}
        onClick={() => setAccountOpen(true)}
      >
        <Icon name="user" /> <bdi>{player.name}</bdi>
      </button>
      {accountOpen && <AccountDialog player={player} onClose={() => setAccountOpen(false)} />}
    </header>
  );
}
