/** The server's proof, checked against this browser's notes, or as far as it can be without any. */

import { Fragment } from "preact";
import { client } from "../client";
import { InlineCards } from "../felt/Card";
import { Dialog } from "../ui/Dialog";
import { Pending, useAnswer } from "../ui/loading";
import { moment, words } from "../words/language";

export function VerifyDialog({ handId, onClose }: { handId: string; onClose(): void }) {
  const { proof: say } = words();
  return (
    <Dialog title={say.verify} onClose={onClose}>
      <Check handId={handId} />
    </Dialog>
  );
}

function Check({ handId }: { handId: string }) {
  const { proof: say, recovery, felt } = words();
  const loading = useAnswer(() => client.checkDeal(handId));
  if (!loading.answer) return <Pending {...loading} />;
  const verdict = loading.answer;
  const seeds = Object.entries(verdict.seeds);
  const { status, fault = "malformed", replacements } = verdict;
  const why = status === "invalid" ? say.faults[fault] : say[`${status}Why`];
  return (
    <>
      <Verdict look={status} title={say[status]} why={why} />
      {status === "noNotes" && (
        <section class="left-out">
          <h3>{say.leftOut}</h3>
          <ul>
            {say.leftOutPoints.map((point) => (
              <li key={point}>{point}</li>
            ))}
          </ul>
          <p class="hint">{say.checkThere}</p>
        </section>
      )}
      {replacements.length > 0 && (
        <Verdict look="replaced" title={say.replaced} why={say.replacedWhy} />
      )}
      <dl class="evidence">
        {replacements.map(({ id, doubt, timeMs, commitment }) => (
          <Fragment key={id}>
            <dt>
              {say.thrownAway} · {moment(BigInt(timeMs))}
            </dt>
            <dd>
              {recovery.doubts[doubt]} <code>{commitment}</code>
            </dd>
          </Fragment>
        ))}
        <dt>{status === "noNotes" ? say.serversCommitment : say.commitment}</dt>
        <dd>
          <code>{verdict.commitment}</code>
        </dd>
        {verdict.seed && (
          <>
            <dt>{say.seed}</dt>
            <dd>
              <code>{verdict.seed}</code>
            </dd>
          </>
        )}
        <dt>{say.cards}</dt>
        <dd class="seen-cards">
          {[...Object.values(verdict.holeCards), verdict.board, verdict.secondRun].map((cards) => (
            <InlineCards key={cards.join()} cards={[...cards]} />
          ))}
        </dd>
        <dt>{say.seeds}</dt>
        {seeds.map(([seat, seed]) => (
          <dd key={seat}>
            {felt.seat(Number(seat))}: <code>{seed}</code>
          </dd>
        ))}
        {seeds.length === 0 && <dd>{say.noSeeds}</dd>}
      </dl>
    </>
  );
}

function Verdict({ look, title, why }: { look: string; title: string; why: string }) {
  return (
    <div class={`verdict ${look}`} role="status">
      <h3>{title}</h3>
      <p>{why}</p>
    </div>
  );
}
