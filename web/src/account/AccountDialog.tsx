import type { Player } from "@riverlog/client";
import { useState } from "preact/hooks";
import { client } from "../client";
import { go, paths } from "../route";
import { Dialog } from "../ui/Dialog";
import { TaskButton } from "../ui/Form";
import { words } from "../words/language";
import { PasswordForm } from "./forms";

export function AccountDialog({ player, onClose }: { player: Player; onClose(): void }) {
  const { account, history } = words();
  const [warned, setWarned] = useState(false);
  const leave = () => client.signOut().then(() => go(paths.lobby));
  return (
    <Dialog title={account.title} onClose={onClose}>
      <div class="form">
        <p>
          <bdi class="strong">{player.name}</bdi>{" "}
          {player.guest && <span class="badge">{account.guest}</span>}
          <small class="block">
            {history.playerId}: {player.id}
          </small>
        </p>
        {player.guest && <p class="hint">{account.registerHint}</p>}
        {player.guest && <PasswordForm purpose="register" firstName={player.name} />}
        {player.guest && warned && (
          <p class="problem" role="alert">
            {account.guestWarning}
          </p>
        )}
        <TaskButton task={player.guest && !warned ? async () => setWarned(true) : leave}>
          {player.guest && warned ? account.signOutAnyway : account.signOut}
        </TaskButton>
      </div>
    </Dialog>
  );
}
