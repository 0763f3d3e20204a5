import { Role } from "@riverlog/client/v1/account_pb";
import type { PlayerListing } from "@riverlog/client/v1/support_pb";
import { Pending, useAnswer } from "../ui/loading";
import { useFilter } from "../ui/questions";
import { List, Panel } from "../ui/records";
import { moment, words } from "../words/language";
import { support, Who } from "./parts";

export function Players() {
  const { support: say } = words();
  const { bar, asked, round } = useFilter(say.search, { text: { label: say.find } });
  return (
    <>
      {bar}
      {asked.text && <Found key={round} text={asked.text} />}
    </>
  );
}

function Found({ text }: { text: string }) {
  const { support: say, staff, history } = words();
  const loading = useAnswer(() => support.findPlayers({ text }));
  if (!loading.answer) return <Pending {...loading} />;
  const { players, more } = loading.answer;
  return (
    <Panel title={staff.sections.players} hint={more ? say.more : undefined}>
      <List
        items={players}
        empty={staff.nothing}
        columns={[
          [staff.player, ({ account }) => <Who {...account?.profile} />],
          [history.playerId, ({ account }) => account?.profile?.playerId, "figure"],
          [say.created, ({ createdMs }) => moment(createdMs)],
          [staff.status, (listing) => <Standing listing={listing} />],
        ]}
      />
    </Panel>
  );
}

export function Standing({ listing }: { listing: PlayerListing }) {
  const { support: say, staff, account: accountWords } = words();
  const { account, deleted, suspended, suspendedUntilMs } = listing;
  const until = (phrase: (time: string) => string, ms: bigint) => ms > 0n && phrase(moment(ms));
  const badges = [
    account && account.role !== Role.PLAYER && staff.roles[account.role],
    account?.profile?.guest && !deleted && accountWords.guest,
    account?.outside && say.outside,
    deleted && say.deleted,
    suspended && (until(say.suspendedUntil, suspendedUntilMs) || say.suspended),
    until(say.mutedUntil, listing.mutedUntilMs),
    until(say.breakUntil, listing.breakUntilMs),
    until(say.heldUntil, listing.heldUntilMs),
  ];
  return (
    <span class="tools">
      {badges.map(
        (badge) =>
          badge && (
            <span key={badge} class="badge">
              {badge}
            </span>
          ),
      )}
    </span>
  );
}
