/** Fetches all that the page will ever need, and then has the browser forbid every request. */

import { type Assets, load } from "speech-privacy";

const NO_REQUESTS =
  "default-src 'none'; script-src blob: 'wasm-unsafe-eval'; media-src blob:; img-src data:";

export async function loadAndGoOffline(): Promise<Assets> {
  const assets = await load();
  const response = await fetch(assets.worklet);
  if (!response.ok) throw new Error(`Cannot fetch ${assets.worklet}: status ${response.status}`);
  const script = new Blob([await response.text()], { type: "text/javascript" });
  // A policy can only add to those before it, and cannot be taken back.
  const policy = { httpEquiv: "Content-Security-Policy", content: NO_REQUESTS };
  document.head.append(Object.assign(document.createElement("meta"), policy));
  return { ...assets, worklet: URL.createObjectURL(script) };
}
