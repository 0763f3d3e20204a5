import { type Limit, LimitKind, LimitPeriod, LimitService } from "@riverlog/client/v1/care_pb";
import { client } from "../client";
import { Pending, useAnswer } from "../ui/loading";
import { AskButton, amountOf } from "../ui/questions";
import { List, Panel } from "../ui/records";
import { moment, whole, words } from "../words/language";

const api = client.service(LimitService);
const KINDS = [LimitKind.DEPOSIT, LimitKind.LOSS];
const PERIODS = [LimitPeriod.DAY, LimitPeriod.WEEK, LimitPeriod.MONTH];

/** With `playerId`, as staff see them: only the player can change one. */
export function Limits({ playerId }: { playerId?: string }) {
  const { care: say } = words();
  const loading = useAnswer(() => api.getLimits({ playerId }));
  const setLimit = (
    <AskButton
      label={say.setLimit}
      hint={say.limitsHint}
      questions={{
        kind: { label: say.kind, options: KINDS.map((kind) => [kind, say.kinds[kind]]) },
        period: { label: say.period, options: PERIODS.map((each) => [each, say.periods[each]]) },
        amount: { label: say.amount, optional: true },
      }}
      act={async ({ kind, period, amount }) => {
        const wanted = amount.trim() ? amountOf(amount) : undefined;
        await api.setLimit({ kind: Number(kind), period: Number(period), amount: wanted });
        return undefined;
      }}
      onDone={loading.reload}
    />
  );
  const waiting = ({ changesMs, nextAmount }: Limit) =>
    nextAmount === undefined
      ? say.endsOn(moment(changesMs))
      : say.becomes(whole(nextAmount), moment(changesMs));
  return (
    <Panel title={say.limits} tools={!playerId && setLimit}>
      {loading.answer ? (
        <List
          items={loading.answer.limits}
          empty={say.noLimits}
          columns={[
            [
              say.kind,
              (limit) => (
                <>
                  {say.kinds[limit.kind]}, {say.periods[limit.period]}
                  {limit.changesMs > 0n && <small class="block">{waiting(limit)}</small>}
                </>
              ),
            ],
            [say.limit, ({ amount }) => whole(amount), "end figure"],
            [say.left, ({ left }) => whole(left), "end figure"],
          ]}
        />
      ) : (
        <Pending {...loading} />
      )}
    </Panel>
  );
}
