/** Step, scrub and play. */

import { useEffect, useState } from "preact/hooks";
import { IconButton } from "../ui/Icon";
import { useShortcuts } from "../ui/shortcuts";
import { words } from "../words/language";

const STEP_MS = 1_100;

interface Props {
  step: number;
  last: number;
  onStep(step: number): void;
}

export function Playback({ step, last, onStep }: Props) {
  const { history: say } = words();
  const [playing, setPlaying] = useState(false);
  useEffect(() => {
    if (!playing) return;
    if (step === last) return setPlaying(false);
    const timer = setTimeout(() => onStep(step + 1), STEP_MS);
    return () => clearTimeout(timer);
  }, [playing, step, last, onStep]);

  function jump(to: number) {
    setPlaying(false);
    onStep(Math.min(Math.max(to, 0), last));
  }

  function toggle() {
    if (step === last) onStep(0);
    setPlaying(!playing);
  }

  useShortcuts({
    arrowleft: () => jump(step - 1),
    arrowright: () => jump(step + 1),
    home: () => jump(0),
    end: () => jump(last),
    p: toggle,
  });

  return (
    <div class="replay-playback">
      <div class="replay-scrub">
        <input
          type="range"
          aria-label={say.step}
          min={1}
          max={last + 1}
          value={step + 1}
          onInput={(event) => jump(event.currentTarget.valueAsNumber - 1)}
        />
        <span>
          {step + 1} / {last + 1}
        </span>
      </div>
      <div class="buttons">
        <IconButton name="first" label={say.first} onClick={() => jump(0)} />
        <IconButton name="previous" label={say.previous} onClick={() => jump(step - 1)} />
        <IconButton
          class="primary"
          name={playing ? "pause" : "play"}
          label={playing ? say.pause : say.play}
          onClick={toggle}
        />
        <IconButton name="next" label={say.next} onClick={() => jump(step + 1)} />
        <IconButton name="last" label={say.last} onClick={() => jump(last)} />
      </div>
    </div>
  );
}
