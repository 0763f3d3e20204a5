/** Two soft notes that call the player to the table. */

import { signal } from "@preact/signals";
import { keepPreference, readPreference } from "../storage";

const KEY = "riverlog.sound";
const NOTES_HZ = [660, 880];

export const soundOn = signal(readPreference<boolean>(KEY) ?? true);

export function chooseSound(on: boolean): void {
  soundOn.value = on;
  keepPreference(KEY, on);
}

let audio: AudioContext | undefined;

export function chime(): void {
  // A page that nobody has touched may not make a sound.
  if (!soundOn.peek() || !navigator.userActivation?.hasBeenActive) return;
  audio ??= new AudioContext();
  void audio.resume();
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
