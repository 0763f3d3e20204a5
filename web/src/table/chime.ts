/** Two soft notes that call the player to the table. */

import { signal } from "@preact/signals";
import { keepPreference, readPreference } from "../storage";

const KEY = "riverlog.sound";
const NOTES_HZ = [660, 880];
const MAX_LATE_MS = 1_000;

export const soundOn = signal(readPreference<boolean>(KEY) ?? true);

export function chooseSound(on: boolean): void {
  soundOn.value = on;
  keepPreference(KEY, on);
  wake();
}

let audio: AudioContext | undefined;

/** Browsers let sound start only within a gesture, and Safari stops it again in the background. */
function wake(): Promise<void> | undefined {
  if (!soundOn.peek()) return;
  if (!audio || audio.state === "closed") audio = new AudioContext();
  return audio.state === "running" ? Promise.resolve() : audio.resume().catch(() => {});
}

// A touch is a gesture only once the finger lifts.
for (const type of ["click", "touchend", "keydown"]) addEventListener(type, wake, true);

export function chime(): void {
  const askedMs = performance.now();
  // Where a gesture is needed, this waits for one, and by then the call is old.
  void wake()?.then(() => {
    if (audio?.state === "running" && performance.now() - askedMs < MAX_LATE_MS) play(audio);
  });
}

function play(audio: AudioContext): void {
  for (const [index, frequency] of NOTES_HZ.entries()) {
    const start = audio.currentTime + index * 0.11;
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setValueAtTime(0.07, start).exponentialRampToValueAtTime(0.001, start + 0.3);
    const note = new OscillatorNode(audio, { frequency });
    note.connect(volume).connect(audio.destination);
    note.start(start);
    note.stop(start + 0.3);
  }
}
