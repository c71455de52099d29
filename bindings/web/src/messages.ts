/** What passes between the page and the worklet. It holds no sound. */

export interface Start {
  module: WebAssembly.Module;
  /** Random bytes, any graph and manifest, and settings. A later message is such a list too. */
  parts: Uint8Array[];
  channels: number;
  /** The length of a recording, or Infinity. */
  frames: number;
}

export type Cause = Uint8Array | string;

export type Report =
  | { kind: "answer" | "failed"; cause: Cause | undefined; delay?: number }
  | { kind: "slow" | "done" };
