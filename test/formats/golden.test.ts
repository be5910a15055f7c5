// A released renderer's bytes never change. If a file under golden/renderer-* differs, the change
// needs a new renderer number; do not update the file.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { failure } from "../../runtime/call/result.js";
import { FORMATS } from "../../runtime/core/catalog.js";
import { findUnsupported, RENDERER, renderTools } from "../../runtime/providers/index.js";
import { answer } from "./support.js";

const samples = JSON.parse(readFileSync(`${import.meta.dirname}/golden/tools.json`, "utf8"));
const tools = samples.map(({ tagged, ...shown }) => ({
  ...shown,
  tag: tagged ? { key: "schema_version", value: shown.version } : undefined,
}));
const asFile = (value) => `${JSON.stringify(value, undefined, 2)}\n`;

const modes = Array.from({ length: RENDERER }, (_, index) => index + 1).flatMap((renderer) =>
  FORMATS.flatMap((format) =>
    (format === "mcp" || format === "gemini" ? [false] : [false, true]).map((strict) => ({
      file: `renderer-${renderer}/${format}${strict ? ".strict" : ""}.json`,
      format,
      options: { renderer, strict },
    })),
  ),
);

test.each(modes)("$file", async ({ file, format, options }) => {
  const taken = tools.filter((shown) => findUnsupported(format, [shown], options).length === 0);
  await expect(asFile(renderTools(format, taken, options).tools)).toMatchFileSnapshot(
    `golden/${file}`,
  );
});

test.each(FORMATS)("the messages of %s", async (format) => {
  const outcomes = {
    result: { result: { count: 3 } },
    warned: { result: [1], warnings: [{ code: "deprecated", message: "stock@1 is deprecated." }] },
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
