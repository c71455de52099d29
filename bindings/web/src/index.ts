/** Makes a speaker harder to recognize, in their own browser. It makes nobody untraceable. */

import { type Assets, load } from "./assets.js";
import type { Cause, Report, Start } from "./messages.js";
import { encode, type LiveSettings, type Settings } from "./settings.js";

export { type Assets, type LiveSettings, load, type Settings };

export interface Options extends Settings {
  /** What `load` gave for the same `method` and `model`. Without it, they are fetched now. */
  assets?: Assets;
  /** A track is silent for good. Without this, the error goes to `reportError`. */
  onFailure?: (error: Error) => void;
  /** The device cannot keep up, so a track may have gaps. It is called every two seconds. */
  onSlow?: () => void;
}

export type AnonymizedTrack = MediaStreamTrack & { set(settings: LiveSettings): Promise<void> };

/** Room for the longest delay of a live pack. */
const TAIL_SECONDS = 2;
/** A step of the model runs within one block, which is longest at the model's own rate. */
const MODEL_RATE = 16000;

/** Gives `track` in another voice. Stopping the result frees the model, but leaves `track` on. */
export async function anonymize(track: MediaStreamTrack, options: Options = {}) {
  if (track?.kind !== "audio" || track.readyState !== "live") {
    throw new TypeError("anonymize takes an audio MediaStreamTrack that has not ended");
  }
  const source = listen(track, options.method === "pitch" ? {} : { sampleRate: MODEL_RATE });
  const context = source.context as AudioContext;
  const channelCount = track.getSettings().channelCount ?? 1;
  const { node, ended, ask } = await start(context, channelCount, Infinity, options).catch(
    (error: Error) => context.close().then(() => Promise.reject(error)),
  );
  ended.catch((error: Error) => (options.onFailure ?? reportError)(error));
  const destination = new MediaStreamAudioDestinationNode(context, { channelCount });
  source.connect(node).connect(destination);
  const [result] = destination.stream.getAudioTracks() as [AnonymizedTrack];
  result.stop = () => {
    MediaStreamTrack.prototype.stop.call(result);
    if (context.state !== "closed") void context.close();
  };
  result.set = async (settings) => {
    if (result.readyState !== "live") throw new Error("The track has been stopped");
    node.port.postMessage(encode(settings));
    await ask();
  };
  track.addEventListener("ended", () => {
    result.stop();
    result.dispatchEvent(new Event("ended"));
  });
  // It waits for ever if the browser wants a click first, so it is not awaited.
  context.resume().catch(() => {});
  return result;
}

/** Gives a whole recording in another voice, as fast as the device can. */
export async function anonymizeBuffer(buffer: AudioBuffer, options: Options = {}) {
  const { length, numberOfChannels, sampleRate } = buffer;
  const room = length + TAIL_SECONDS * sampleRate;
  const context = new OfflineAudioContext(numberOfChannels, room, sampleRate);
  const { node, delay, ended } = await start(context, numberOfChannels, length, options);
  if (length + delay > room) throw new Error(`The pack's delay is over ${TAIL_SECONDS} s`);
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(node).connect(context.destination);
  source.start();
  const [rendered] = await Promise.all([context.startRendering(), ended]);
  const result = new AudioBuffer({ length, numberOfChannels, sampleRate });
  for (let channel = 0; channel < numberOfChannels; channel++) {
    rendered.copyFromChannel(result.getChannelData(channel), channel, delay);
  }
  return result;
}

/** The buffer is one step long. A browser may refuse a track at another rate than its own. */
function listen(track: MediaStreamTrack, rate: AudioContextOptions): MediaStreamAudioSourceNode {
  const context = new AudioContext({ latencyHint: 0.02, ...rate });
  try {
    return context.createMediaStreamSource(new MediaStream([track]));
  } catch (error) {
    void context.close();
    if (!rate.sampleRate) throw error;
    return listen(track, {});
  }
}

async function start(context: BaseAudioContext, channels: number, frames: number, all: Options) {
  const { assets, onFailure: _, onSlow, ...settings } = all;
  const [entropy, pairs] = encode(settings);
  const { module, pack, worklet } = assets ?? (await load(settings));
  const parts = [entropy, ...[...pack].reverse(), pairs];
  await context.audioWorklet.addModule(worklet);
  const node = new AudioWorkletNode(context, "speech-privacy", {
    channelCount: channels,
    channelCountMode: "explicit",
    outputChannelCount: [channels],
    processorOptions: { module, parts, channels, frames } satisfies Start,
  });
  const toError = (cause?: Cause) =>
    new Error(typeof cause === "string" ? cause : new TextDecoder().decode(cause));
  const waiting: { resolve(delay: number): void; reject(error: Error): void }[] = [];
  const ended = new Promise<void>((resolve, reject) => {
    node.onprocessorerror = () => reject(new Error("The model cannot be run: the worklet stopped"));
    node.port.onmessage = ({ data }: MessageEvent<Report>) => {
      if (data.kind === "failed") reject(toError(data.cause));
      else if (data.kind !== "answer") (data.kind === "slow" ? onSlow : resolve)?.();
      else if (data.cause) waiting.shift()?.reject(toError(data.cause));
      else waiting.shift()?.resolve(data.delay ?? 0);
    };
  });
  const ask = () =>
    new Promise<number>((resolve, reject) => {
      waiting.push({ resolve, reject });
      ended.catch(reject);
    });
  return { node, ended, ask, delay: await ask() };
}
