/** The GStreamer elements' properties, in camel case. The module checks the values. */

/** Those that may change while sound runs. */
export interface LiveSettings {
  voice?: "neutral" | "deep" | "bright" | "warm" | "clear" | "random" | (string & {});
  targetPitch?: number;
  sourcePitch?: number;
  formants?: "preserve" | "standardize";
}

export interface Settings extends LiveSettings {
  method?: "vae" | "gan" | "pitch";
  channelMode?: "mix" | "separate";
  engine?: "phase-vocoder" | "overlap-add";
  voiceKey?: string;
  prosody?: "replace" | "keep" | "auto";
  vocoder?: "source-filter" | "griffin-lim";
  batch?: number;
  /** The URL of a live pack's folder. */
  model?: string | URL;
  attribute?: "speaker" | "gender" | "accent";
}

/** With random bytes first, for `voice: "random"`. A worklet can make neither part. */
export function encode(settings: Settings): [Uint8Array, Uint8Array] {
  const pairs = Object.entries(settings).map(([name, value]: [string, unknown]) => {
    // Or a key that is missing would become the key "undefined".
    const isPlain = typeof value === "string" || typeof value === "number" || value instanceof URL;
    if (!isPlain || `${name}${value}`.includes("\0")) {
      throw new TypeError(`${name} takes a number, or text with no NUL character`);
    }
    return `${name.replace(/[A-Z]/g, "-$&").toLowerCase()}=${value}\0`;
  });
  return [crypto.getRandomValues(new Uint8Array(32)), new TextEncoder().encode(pairs.join(""))];
}
