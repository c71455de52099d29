/** From any sound file to samples, and from samples to a WAV file that holds nothing else. */

/** The model's own rate. */
const RATE = 16000;

/** The channels are left for the anonymizer to mix, which does not let them cancel. */
export async function decode(file: Blob): Promise<AudioBuffer> {
  return new OfflineAudioContext(1, 1, RATE).decodeAudioData(await file.arrayBuffer());
}

/** The first channel, since all are the same. */
export function toWav(sound: AudioBuffer): Blob {
  const samples = Int16Array.from(sound.getChannelData(0), (sample) =>
    Math.max(-32768, Math.min(32767, Math.round(sample * 32768))),
  );
  const [bytes, rate] = [samples.byteLength, sound.sampleRate];
  // PCM, 1 channel, 2 bytes a frame, 16 bits. Typed arrays are little-endian in every browser.
  const format = [Uint16Array.of(1, 1), Uint32Array.of(rate, 2 * rate), Uint16Array.of(2, 16)];
  const header = ["RIFF", Uint32Array.of(36 + bytes), "WAVEfmt ", Uint32Array.of(16), ...format];
  return new Blob([...header, "data", Uint32Array.of(bytes), samples], { type: "audio/wav" });
}
