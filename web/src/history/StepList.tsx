/** A hand's steps, to jump to. Those still to come give no cards and no result away. */

import { Origin } from "@riverlog/client/v1/events_pb";
import { useEffect, useRef } from "preact/hooks";
import { StoryLine, streetOf } from "../felt/StoryLine";
import type { Told } from "../room/story";
import { words } from "../words/language";

interface Props {
  story: (Told & { origin: Origin })[];
  step: number;
  onStep(step: number): void;
}

export function StepList({ story, step, onStep }: Props) {
  const { history: say, story: deeds } = words();
  const current = useRef<HTMLButtonElement>(null);
  useEffect(() => current.current?.scrollIntoView({ block: "nearest" }), [step]);
  return (
    <section class="replay-steps">
      <h2>{say.steps}</h2>
      <div>
        {story.map((told, index) => (
          <button
            key={index}
            ref={index === step ? current : undefined}
            type="button"
            aria-current={index === step}
            onClick={() => onStep(index)}
          >
            {index > step ? <StepToCome {...told} /> : <StoryLine {...told} />}
            {told.origin === Origin.ADVANCE && <small>{deeds.inAdvance}</small>}
          </button>
        ))}
      </div>
    </section>
  );
}

function StepToCome(told: Told) {
  const { history: say } = words();
  const { kind } = told.happening;
  switch (kind.case) {
    case "board":
      return <span class="line">{streetOf(kind.value)}</span>;
    case "shown":
    case "mucked":
      return <span class="line">{say.showsOrMucks}</span>;
    case "settled":
      return <span class="line">{say.result}</span>;
    default:
      return <StoryLine {...told} />;
  }
}
