/** The proof comes from the server. All that it is checked against comes from this browser. */

import { Fragment } from "preact";
import { history } from "../api/services";
import { checkProof, replacementsOf, type Seen } from "../fairness/proof";
import { InlineCards } from "../felt/Card";
import { useVisit } from "../room/context";
import { Dialog } from "../ui/Dialog";
import { Pending, useAnswer } from "../ui/loading";
import { moment, words } from "../words/language";

export function VerifyDialog({ handId, onClose }: { handId: string; onClose(): void }) {
  const { proof: say } = words();
  const seen = useVisit().witness.seen(handId);
  return (
    <Dialog title={say.verify} onClose={onClose}>
      {seen ? (
        <Check handId={handId} seen={seen} />
      ) : (
        <Verdict look="unseen" title={say.unseen} why={say.unseenWhy} />
      )}
    </Dialog>
  );
}

function Check({ handId, seen }: { handId: string; seen: Seen }) {
  const { proof: say, recovery } = words();
  const loading = useAnswer(() => history.getProof({ handId }));
  const proof = loading.answer?.proof;
  if (!proof) return <Pending {...loading} />;
  const verdict = checkProof(proof, seen);
  const replacements = replacementsOf(proof, seen);
  const why =
    verdict.status === "invalid" ? say.faults[verdict.fault] : say[`${verdict.status}Why`];
  return (
    <>
      <Verdict look={verdict.status} title={say[verdict.status]} why={why} />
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
        <dt>{say.commitment}</dt>
        <dd>
          <code>{seen.commitment}</code>
        </dd>
        <dt>{say.seed}</dt>
        <dd>
          <code>{seen.seed ?? "–"}</code>
        </dd>
        <dt>{say.cards}</dt>
        <dd class="seen-cards">
          {[...Object.values(seen.holeCards), seen.board].map((cards) => (
            <InlineCards key={cards.join()} cards={cards} />
          ))}
        </dd>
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
