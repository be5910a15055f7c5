// A released renderer's bytes never change, so its files are read and never written: they are not
// snapshots. If one differs, the change belongs in a newer renderer.
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { failure } from "../../runtime/call/result.js";
import { FORMATS } from "../../runtime/core/catalog.js";
import {
  findUnsupported,
  PROVIDERS,
  RENDERER,
  renderTools,
} from "../../runtime/providers/index.js";
import { answer } from "./support.js";

const samples = JSON.parse(readFileSync(`${import.meta.dirname}/golden/tools.json`, "utf8"));
const tools = samples.map(({ tagged, ...shown }) => ({
  ...shown,
  tag: tagged ? { key: "schema_version", value: shown.version } : undefined,
}));
const asFile = (value) => `${JSON.stringify(value, undefined, 2)}\n`;

/** Raise it when a renderer is released. */
const LAST_RELEASED = 1;

function listed(renderer: number, file: string) {
  const options = { renderer, strict: file.includes(".strict.") };
  const [format] = file.split(".");
  const taken = tools.filter((shown) => findUnsupported(format, [shown], options).length === 0);
  return asFile(renderTools(format, taken, options).tools);
}

describe.each(Array.from({ length: RENDERER }, (_, index) => index + 1))(
  "renderer %i",
  (number) => {
    const folder = `${import.meta.dirname}/golden/renderer-${number}`;
    if (number <= LAST_RELEASED) {
      test.each(readdirSync(folder))("%s is as it was released", (file) => {
        expect(listed(number, file)).toBe(readFileSync(`${folder}/${file}`, "utf8"));
      });
      return;
    }
    const files = FORMATS.flatMap((format) => [
      `${format}.json`,
      ...(PROVIDERS[format].listing.strict ? [`${format}.strict.json`] : []),
    ]);
    test.each(files)("%s", async (file) => {
      await expect(listed(number, file)).toMatchFileSnapshot(`${folder}/${file}`);
    });
  },
);

test.each(FORMATS)("the messages of %s", async (format) => {
  const outcomes = {
    result: { result: { count: 3 } },
    warned: { result: [1], warnings: [{ code: "deprecated", message: "stock@1 is deprecated." }] },
    ignored: { result: [1], warnings: [{ code: "ignored", message: "aisle was ignored." }] },
    failed: failure("tool_error", { message: "Locked.", hint: "Wait.", retryable: true }),
    rich: {
      result: { count: 3 },
      content: [
        { type: "image", mimeType: "image/png", data: "AQI=" },
        { type: "audio", mimeType: "audio/wav", data: "AQI=" },
        {
          type: "resource",
          resource: { uri: "stock:a", mimeType: "application/pdf", blob: "AQI=" },
        },
        { type: "resource", resource: { uri: "stock:b", text: "Aisle 4" } },
        { type: "resource_link", uri: "stock:c", name: "Floor plan" },
      ],
    },
  };
  const messages = {};
  for (const [name, outcome] of Object.entries(outcomes))
    messages[name] = await answer(format, outcome);
  await expect(asFile(messages)).toMatchFileSnapshot(`golden/messages/${format}.json`);
});
