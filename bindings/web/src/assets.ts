/** The files that an anonymizer needs. Each URL is spelled out, so that bundlers find it. */

import type { Settings } from "./settings.js";

export interface Assets {
  module: WebAssembly.Module;
  pack: Uint8Array[];
  /** The URL of the worklet's script. */
  worklet: string;
}

/** Fetches the module and the pack that `method` and `model` name. */
export async function load({ method, model }: Settings = {}): Promise<Assets> {
  if (!isSecureContext) throw new Error("The page must come from HTTPS or localhost");
  if (model === "studio") throw new Error("model=studio does not run in a browser");
  const [wasm, ...pack] = await Promise.all([
    download(new URL("./anonymizer.wasm", import.meta.url)),
    ...(method === "pitch" ? [] : urls(method, model).map(download)),
  ]);
  const module = await WebAssembly.compile(wasm).catch((cause: unknown) => {
    throw new Error(`Cannot compile the WebAssembly, which needs SIMD: ${cause}`, { cause });
  });
  return { module, pack, worklet: new URL("./worklet.js", import.meta.url).href };
}

function urls(method: Settings["method"], model: Settings["model"]): (string | URL)[] {
  const folder = `${model}`.replace(/\/$/, "");
  if (model) return [`${folder}/manifest.json`, `${folder}/model.onnx`];
  return method === "gan"
    ? [
        new URL("./gan/manifest.json", import.meta.url),
        new URL("./gan/model.onnx", import.meta.url),
      ]
    : [
        new URL("./vae/manifest.json", import.meta.url),
        new URL("./vae/model.onnx", import.meta.url),
      ];
}

async function download(url: string | URL): Promise<Uint8Array<ArrayBuffer>> {
  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) throw new Error(`Cannot fetch ${url}: ${response?.status ?? "no answer"}`);
  return new Uint8Array(await response.arrayBuffer());
}
