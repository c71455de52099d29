/** Runs the module on the audio thread. It imports no code, so that it is one file to serve. */

import type { Cause, Report, Start } from "./messages.js";

type Calls = "push" | "start" | "set" | "allocate" | "process";
type Exports = { memory: WebAssembly.Memory } & Record<Calls, (...numbers: number[]) => number>;

/** Over this share of the time, the browser has too little left to deliver the sound. */
const MOST_LOAD = 0.7;
const LOAD_WINDOW_MS = 2000;

class Processor extends AudioWorkletProcessor {
  /** It is gone after a failure, and then the output stays as it is handed over: silent. */
  private wasm: Exports | undefined;
  private cause: Cause | undefined;
  private samples = new Float32Array();
  private framesLeft: number;
  private load = { since: 0, busyMs: 0, frames: 0 };

  constructor({
    processorOptions: { module, parts, channels, frames },
  }: { processorOptions: Start }) {
    super();
    const report = (place: number, length: number) => {
      this.cause = new Uint8Array(wasm.memory.buffer, place, length).slice();
    };
    const wasm = new WebAssembly.Instance(module, { host: { report } }).exports as Exports;
    this.wasm = wasm;
    this.framesLeft = frames + this.answer(parts, () => wasm.start(sampleRate, channels));
    this.port.onmessage = ({ data }) => this.answer(data, wasm.set);
  }

  process([input = []]: Float32Array[][], [output = []]: Float32Array[][]): boolean {
    if (!this.wasm) return false;
    const [began, channels, frames] = [Date.now(), output.length, output[0]?.length ?? 0];
    try {
      // A view of the module's memory becomes empty if the memory grows.
      if (this.samples.length !== frames * channels) {
        const place = this.wasm.allocate(frames * channels);
        this.samples = new Float32Array(this.wasm.memory.buffer, place, frames * channels);
      }
      for (let n = 0; n < this.samples.length; n++) {
        this.samples[n] = input[n % channels]?.[(n / channels) | 0] ?? 0;
      }
      this.wasm.process(this.samples.byteOffset, this.samples.length);
    } catch (error) {
      this.cause = `Anonymizing failed: ${error}`;
    }
    if (this.cause) return this.end({ kind: "failed", cause: this.cause });
    output.forEach((to, channel) => {
      for (let n = 0; n < frames; n++) to[n] = this.samples[n * channels + channel] ?? 0;
    });
    this.framesLeft -= frames;
    if (this.framesLeft === Infinity) this.weigh(began, frames);
    return this.framesLeft > 0 || this.end({ kind: "done" });
  }

  private answer(parts: Uint8Array[], call: () => number): number {
    if (!this.wasm) return 0;
    try {
      for (const part of parts) {
        const place = this.wasm.push(part.length);
        new Uint8Array(this.wasm.memory.buffer, place).set(part);
      }
      const delay = call();
      this.port.postMessage({ kind: "answer", cause: this.cause, delay } satisfies Report);
      this.cause = undefined;
      return delay;
    } catch (error) {
      return Number(this.end({ kind: "failed", cause: `The model cannot be run: ${error}` }));
    }
  }

  /** A worklet's only clock counts whole milliseconds, but its errors cancel in a sum. */
  private weigh(began: number, frames: number): void {
    const [now, load] = [Date.now(), this.load];
    load.since ||= began;
    load.busyMs += now - began;
    load.frames += frames;
    if (now - load.since < LOAD_WINDOW_MS) return;
    const isSlow = load.busyMs / 1000 > (MOST_LOAD * load.frames) / sampleRate;
    if (isSlow) this.port.postMessage({ kind: "slow" } satisfies Report);
    this.load = { since: now, busyMs: 0, frames: 0 };
  }

  private end(report: Report): false {
    this.wasm = undefined;
    this.port.postMessage(report);
    return false;
  }
}

registerProcessor("speech-privacy", Processor);
