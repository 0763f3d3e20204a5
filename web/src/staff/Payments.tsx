import { AccountService } from "@riverlog/client/v1/account_pb";
import { CashierService } from "@riverlog/client/v1/cashier_pb";
import { client } from "../client";
import { announce } from "../ui/Notices";
import { type Answers, AskButton, amountOf, useFilter } from "../ui/questions";
import { Panel } from "../ui/records";
import { moment, timeZone, whole, words } from "../words/language";
import { PagedList, playerIdOf, Who } from "./parts";

export const cashier = client.service(CashierService);

const accounts = client.service(AccountService);
const MINUTE_MS = 60_000;

export function Payments() {
  const { money: say, staff, wallet } = words();
  const { bar, asked, round, again } = useFilter(staff.show, {
    from: { label: staff.from, type: "datetime-local", optional: true },
    to: { label: staff.to, type: "datetime-local", optional: true },
    reference: { label: say.reference, optional: true },
    player: { label: staff.player, optional: true },
    actor: { label: say.actor, optional: true },
  });
  async function load(pageToken: string) {
    const page = await cashier.listPayments({
      fromMs: asked.from ? BigInt(Date.parse(asked.from)) : 0n,
      toMs: asked.to ? BigInt(Date.parse(asked.to) + MINUTE_MS) : 0n,
      reference: asked.reference.trim(),
      playerId: await playerIdOf(asked.player),
      actorId: asked.actor.trim(),
      newestFirst: true,
      pageToken,
    });
    const ids = page.payments.flatMap(({ playerId, actorId }) => [playerId, actorId]);
    const { profiles } = await accounts.getProfiles({
      playerIds: [...new Set(ids)].filter(Boolean),
    });
    const nameOf = (id: string) => profiles.find(({ playerId }) => playerId === id)?.name;
    const items = page.payments.map((each) => ({
      ...each,
      name: nameOf(each.playerId),
      actor: nameOf(each.actorId),
    }));
    return { ...page, items };
  }
  return (
    <>
      {bar}
      <Panel
        title={staff.sections.payments}
        hint={say.timesIn(timeZone())}
        tools={<PaymentButtons onDone={again} />}
      >
        <PagedList
          key={round}
          load={load}
          columns={[
            [staff.when, ({ timeMs }) => moment(timeMs)],
            [
              staff.what,
              ({ kind, note }) => (
                <>
                  {wallet.kinds[kind]}
                  <small class="block" dir="auto">
                    {note}
                  </small>
                </>
              ),
            ],
            [say.reference, ({ reference }) => <bdi>{reference}</bdi>],
            [staff.player, ({ playerId, name }) => <Who playerId={playerId} name={name} />],
            [
              staff.who,
              ({ actorId, actor }) => (
                <>
                  <bdi>{actor}</bdi>
                  <small class="block">{actorId}</small>
                </>
              ),
              "figure",
            ],
            [say.amount, ({ amount }) => whole(amount), "end figure"],
          ]}
        />
      </Panel>
    </>
  );
}

/** Without `playerId`, they ask for the player. */
export function PaymentButtons({
  playerId,
  ...rest
}: {
  playerId?: string;
  about?: string;
  onDone(): void;
}) {
  const { money: say, staff, support } = words();
  const questions = {
    ...(playerId ? {} : { player: { label: say.payee } }),
    amount: { label: say.amount },
    reference: { label: say.reference },
    note: { label: support.note, optional: true },
  };
  async function pay(
    kind: "deposit" | "withdraw",
    { player = "", amount = "", reference = "", note }: Partial<Answers<string>>,
  ) {
    const payment = { amount: amountOf(amount), reference: reference.trim(), note };
    await cashier[kind]({ ...payment, playerId: playerId ?? (await playerIdOf(player)) });
    announce(staff.done);
    return undefined;
  }
  return (
    <>
      {(["deposit", "withdraw"] as const).map((kind) => (
        <AskButton<string>
          key={kind}
          label={say[kind]}
          hint={say.referenceHint}
          questions={questions}
          act={(answers) => pay(kind, answers)}
          {...rest}
        />
      ))}
    </>
  );
}
