/** Ties the controls to the microphone and to files. */

import { type Assets, anonymizeBuffer } from "speech-privacy";
import { decode, toWav } from "./files.ts";
import { Microphone } from "./microphone.ts";
import { loadAndGoOffline } from "./offline.ts";

const TOO_SLOW =
  "This device is too slow to disguise a voice live, so the sound may have gaps. " +
  "Close other programs, or use a recording, which works at any speed.";
/** The last words are still in the anonymizer when the button is pressed. */
const LAST_WORDS_MS = 300;

function find<T extends HTMLElement>(id: string, kind: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page lacks #${id}`);
  return found;
}

const status = find("status", HTMLElement);
const problem = find("problem", HTMLElement);
const voices = find("voices", HTMLFieldSetElement);
const micButton = find("microphone", HTMLButtonElement);
const recordButton = find("record", HTMLButtonElement);
const monitor = find("monitor", HTMLInputElement);
const chooser = find("file", HTMLInputElement);
const result = find("result", HTMLElement);
const player = find("player", HTMLAudioElement);
const download = find("download", HTMLAnchorElement);
const meters = [find("level-in", HTMLMeterElement), find("level-out", HTMLMeterElement)];

let microphone: Microphone | "opening" | undefined;
/** Counts results, so that a slow one does not replace a later one. */
let newest = 0;

const voice = () => voices.querySelector<HTMLInputElement>(":checked")?.value ?? "neutral";
const live = () => (microphone instanceof Microphone ? microphone : undefined);

function say(text: string): void {
  status.textContent = text;
}

/** A screen reader would read the same text again if it were set again. */
function warn(text: string): void {
  if (problem.textContent !== text) problem.textContent = text;
}

function attempt(action: () => Promise<void> | undefined): void {
  warn("");
  action()?.catch((error: Error) => {
    say("");
    warn(error.message);
  });
}

function showLevels(): void {
  const levels = live()?.levels() ?? [];
  meters.forEach((meter, index) => {
    meter.value = levels[index] ?? meter.min;
  });
  if (live()) requestAnimationFrame(showLevels);
}

function closeMicrophone(cause = ""): void {
  live()?.close();
  microphone = undefined;
  micButton.textContent = "Start the microphone";
  recordButton.disabled = true;
  say("The microphone is off.");
  warn(cause);
}

async function toggleMicrophone(assets: Assets): Promise<void> {
  if (microphone === "opening") return;
  if (microphone) return closeMicrophone();
  microphone = "opening";
  say("Waiting for the microphone…");
  const chosen = voice();
  try {
    microphone = await Microphone.open({
      assets,
      voice: chosen,
      onSlow: () => warn(TOO_SLOW),
      onFailure: (error) =>
        closeMicrophone(`${error.message}. Your own voice did not get through.`),
    });
  } catch (error) {
    microphone = undefined;
    throw error;
  }
  microphone.disguised.onended = () => closeMicrophone("The microphone was disconnected.");
  microphone.setHeard(monitor.checked);
  micButton.textContent = "Stop the microphone";
  recordButton.disabled = false;
  say("The microphone is on. Speak.");
  showLevels();
  if (voice() !== chosen) await microphone.disguised.set({ voice: voice() });
}

async function toggleRecording(from: Microphone): Promise<void> {
  if (from.isRecording) {
    setTimeout(() => from.stopRecording(), LAST_WORDS_MS);
    return;
  }
  recordButton.textContent = "Stop recording";
  say("Recording.");
  const recorded = await from.record().finally(() => {
    recordButton.textContent = "Record";
  });
  await offer(() => read(recorded, "The recording is too short."));
}

function read(file: Blob, refusal: string): Promise<AudioBuffer> {
  return decode(file).catch(() => Promise.reject(new Error(refusal)));
}

async function disguise(file: File, assets: Assets): Promise<void> {
  say(`Disguising ${file.name}…`);
  const refusal = `${file.name} is not a sound file that this browser can read, or is too long.`;
  await offer(async () => anonymizeBuffer(await read(file, refusal), { assets, voice: voice() }));
}

async function offer(make: () => Promise<AudioBuffer>): Promise<void> {
  const number = ++newest;
  result.hidden = true;
  player.pause();
  const sound = await make();
  if (number !== newest) return;
  URL.revokeObjectURL(player.src);
  player.src = download.href = URL.createObjectURL(toWav(sound));
  result.hidden = false;
  download.focus();
  say(`The result is ready to download. It lasts ${sound.duration.toFixed(1)} seconds.`);
}

function enable(assets: Assets): void {
  const take = (files: FileList | null | undefined) => {
    const [file, another] = files ?? [];
    if (another) warn("Drop one file at a time.");
    else if (file) attempt(() => disguise(file, assets));
  };
  micButton.onclick = () => attempt(() => toggleMicrophone(assets));
  recordButton.onclick = () => {
    const from = live();
    if (from) attempt(() => toggleRecording(from));
  };
  voices.onchange = () => attempt(() => live()?.disguised.set({ voice: voice() }));
  monitor.onchange = () => live()?.setHeard(monitor.checked);
  chooser.onchange = () => {
    take(chooser.files);
    // So that the same file can be chosen again, for another voice.
    chooser.value = "";
  };
  document.addEventListener("drop", (event) => take(event.dataTransfer?.files));
  for (const group of document.querySelectorAll("fieldset")) group.disabled = false;
  say("Ready. This page makes no more requests, so you can go offline.");
}

// Or the browser would leave the page, and play the original.
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
  });
}
attempt(() => loadAndGoOffline().then(enable));
