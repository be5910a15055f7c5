import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { repository, Scratch } from "../support/scratch.js";
import { ADAPTER } from "./project.js";

const source = (name: string, body: string) => `import { z } from "zod";
import { defineTool, dropped, renamed } from "toolpin";
export default defineTool({ name: "${name}", ${body} });
`;

test("a short Zod tool is split in place, and prune keeps the split's target", async () => {
  const project = new Scratch({ "toolpin.config.json": '{ "scheme": "stable" }' });
  const define = (name: string, body: string) =>
    project.write(`definitions/${name}/tool.ts`, source(name, body));
  define("issues", 'input: z.object({ method: z.enum(["create", "comment"]), text: z.string() })');
  await project.must("publish");
  define("add_comment", "input: z.object({ body: z.string().trim() })");
  define(
    "issues",
    `input: z.object({ text: z.string() }), splitsInto: { add_comment: 1 },
     changes: [dropped("method", { as: "create" })]`,
  );
  project.write(
    ADAPTER,
    `export const upgrade = ({ method, text }, sendTo) =>
       method === "comment" ? sendTo("add_comment", { body: text }) : { text };`,
  );
  await project.must("publish");
  define(
    "add_comment",
    'input: z.object({ markdown: z.string().trim() }), changes: [renamed("body", "markdown")]',
  );
  await project.must("publish");

  const handlers = { issues: () => "created", add_comment: (args: unknown) => args };
  const toolbox = (await project.load()).createToolbox({ handlers });
  const call = { name: "issues", arguments: { method: "comment", text: " Hi " } };
  expect((await toolbox.dispatch(call)).result).toEqual({ markdown: "Hi" });

  const { output } = await project.cli("prune", "add_comment", "--through", "1");
  expect(output).toContain("version-in-chain");
}, 120_000);

test("the manual's split publishes and compiles", async () => {
  const manual = readFileSync(`${repository}/docs/adapters.md`, "utf8");
  const blocks = manual.matchAll(
    /^\/\/ (definitions\/(?:issues|add_comment)\/\S+)\n[^]*?(?=^```)/gm,
  );
  const project = new Scratch(Object.fromEntries([...blocks].map(([code, file]) => [file, code])));
  await project.must("publish");
  expect(project.exists(ADAPTER)).toBe(true);
  expect(await project.tsc()).toEqual([]);
}, 120_000);
