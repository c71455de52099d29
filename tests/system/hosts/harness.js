// What the tests do in a page. Samples cross as base64.

import * as library from "./node_modules/speech-privacy/dist/index.js";

async function toText(parts) {
  const reader = new FileReader();
  reader.readAsDataURL(new Blob(parts));
  await new Promise((resolve) => reader.addEventListener("load", resolve));
  return reader.result.split(",")[1];
}

/** Both ways, one channel follows another. */
export async function render({ samples, sampleRate, numberOfChannels, options }) {
  const all = new Float32Array(await (await fetch(`data:;base64,${samples}`)).arrayBuffer());
  const length = all.length / numberOfChannels;
  const buffer = new AudioBuffer({ length, numberOfChannels, sampleRate });
  const channels = [...Array(numberOfChannels).keys()];
  for (const n of channels) buffer.copyToChannel(all.subarray(n * length), n);
  const result = await library.anonymizeBuffer(buffer, options);
  return toText(channels.map((n) => result.getChannelData(n)));
}

/**
 * The first channel, as the track delivers it: an AudioContext's own clock would add gaps.
 * It gives a function that encodes it, since that work would disturb a call that is still measured.
 */
export async function record(track, seconds) {
  const reader = new MediaStreamTrackProcessor({
    track,
    maxBufferSize: 10000,
  }).readable.getReader();
  const parts = [];
  for (let frames = 0, first; ; ) {
    const { value } = await reader.read();
    const { sampleRate, numberOfFrames, timestamp } = value;
    first ??= timestamp;
    const missedMs = (timestamp - first) / 1000 - (1000 * frames) / sampleRate;
    parts.push(new Float32Array(numberOfFrames));
    value.copyTo(parts.at(-1), { planeIndex: 0, format: "f32-planar" });
    value.close();
    frames += numberOfFrames;
    if (frames >= seconds * sampleRate) {
      await reader.cancel();
      return async () => [await toText(parts), sampleRate, missedMs];
    }
  }
}

export async function microphone() {
  return (await navigator.mediaDevices.getUserMedia({ audio: true })).getAudioTracks()[0];
}

export async function describe(call) {
  await call.setLocalDescription();
  while (call.iceGatheringState !== "complete")
    await new Promise((resolve) => setTimeout(resolve, 20));
  return call.localDescription.toJSON();
}

export async function answer(offer) {
  window.call = new RTCPeerConnection();
  await call.setRemoteDescription(offer);
  // As on a real network, packets may be late. That is not what is tested.
  call.getReceivers()[0].jitterBufferTarget = 300;
  // Chromium decodes a remote track only while an element plays it.
  window.player = Object.assign(new Audio(), {
    srcObject: new MediaStream([heard()]),
    autoplay: true,
  });
  return describe(call);
}

export function heard() {
  return call.getReceivers()[0].track;
}

export async function reception() {
  return [...(await call.getStats()).values()].find(({ type }) => type === "inbound-rtp");
}

window.library = library;
window.harness = { render, record, microphone, answer, heard, reception };
