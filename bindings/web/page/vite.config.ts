import { readFileSync } from "node:fs";
import { defineConfig } from "vite";

const RESULTS = new URL("../../../docs/results.md", import.meta.url);

/** The default method's figure in a row of the results' first table. */
function measured(row: string): number {
  const lines = readFileSync(RESULTS, "utf8").split("\n");
  const cells = (name: string) =>
    lines
      .find((line) => line.startsWith(`| ${name} |`))
      ?.split("|")
      .map((cell) => cell.trim()) ?? [];
  const figure = Number.parseFloat(cells(row)[cells("Measure").indexOf("`vaeanonymize`")] ?? "");
  if (Number.isNaN(figure)) throw new Error(`docs/results.md has no figure for "${row}"`);
  return figure;
}

function withLimits(html: string): string {
  return html
    .replace("%NAMED_6%", `${measured("Named first, 6 s (%)")}%`)
    .replace("%NAMED_48%", `${measured("Named first, 48 s (%)")}%`)
    .replace("%SEX_48%", `${Math.round(100 * measured("Sex accuracy, 48 s"))}%`)
    .replace("%ERRORS%", measured("Clean").toFixed(1));
}

export default defineConfig({
  base: "./",
  build: {
    outDir: "../../../target/web/page",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    modulePreload: false,
  },
  preview: { host: "127.0.0.1" },
  plugins: [{ name: "limits", transformIndexHtml: { order: "pre", handler: withLimits } }],
});
