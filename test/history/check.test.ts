import { expect, test } from "vitest";
import { annotation } from "../../generator/cli/commands/check.js";
import { check } from "../../generator/commands/check/check.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { Scratch } from "../support/scratch.js";
import {
  ADAPTER,
  checkCodes,
  codesOf,
  frozen,
  ticket,
  TOOL,
  twoVersions,
  V1,
  V2,
} from "./project.js";

const agents = (pins) =>
  `import { defineAgents } from "toolpin";\nexport default defineAgents({ support: ${pins} });\n`;

test("drafts fail unless they are allowed", async () => {
  const project = twoVersions();
  await generate(project.root);
  expect(await project.cli("check")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("ticket@2 is a draft"),
  });
  expect(await project.cli("check", "--allow-drafts")).toMatchObject({
    code: 0,
    stdout: "Checked 2 versions of 1 tool: no problems.\n",
  });
});

test("stale, missing and leftover output are each named; CRLF is no drift", async () => {
  const project = twoVersions();
  await publish(project.root);
  for (const [file, text] of Object.entries(project.snapshot()))
    project.write(file, text.replaceAll("\n", "\r\n"));
  expect(await checkCodes(project.root)).toEqual([]);

  project.write("generated/ticket/v7.test.ts", project.read("generated/ticket/v1.test.ts"));
  project.remove("generated/ticket/v1.test.ts");
  project.write("generated/index.ts", `${project.read("generated/index.ts")}// edited\n`);
  expect((await check(project.root)).problems).toMatchObject([
    { code: "output-stale", file: "generated/index.ts" },
    { code: "output-missing", file: "generated/ticket/v1.test.ts" },
    { code: "output-leftover", file: "generated/ticket/v7.test.ts" },
  ]);
});

test("a missing stub is reported, and once written each todo is, at its line", async () => {
  const project = new Scratch({ [TOOL]: ticket(V1, V2) });
  expect(await checkCodes(project.root, { allowDrafts: true })).toEqual([
    "adapter-unfinished",
    "output-missing",
    "stub-missing",
  ]);
  await generate(project.root);
  const { problems } = await check(project.root, { allowDrafts: true });
  expect(problems).toMatchObject([{ code: "adapter-unfinished", file: ADAPTER }]);
  expect(project.read(ADAPTER).split("\n")[problems[0].line - 1]).toContain('"queue"');
});

test("one run reports everything, also beside a tool that does not load, and writes nothing", async () => {
  const project = twoVersions();
  for (const name of ["broken", "edited"]) project.tool(name, `versions: { ${V1} }`);
  await publish(project.root);
  project.write("definitions/broken/tool.ts", "export default {{{");
  project.edit("definitions/edited/tool.ts", "Open a", "Open one");
  project.edit(ADAPTER, "details: args.body,", "");
  project.write("definitions/agents.ts", agents("{ ticket: 1, edited: 4 }"));
  project.write("definitions/routing.json", '{ "ticket": { "1": { "status": "shimmed" } } }');
  project.remove("generated/ticket/types.ts");

  const before = project.snapshot();
  const { code, stdout } = await project.cli("check", "--json");
  expect(code).toBe(2);
  expect(codesOf(JSON.parse(stdout).problems)).toEqual([
    "adapter-loses-field",
    "load-failed",
    "output-missing",
    "pin-missing",
    "pin-retired",
    "published-edited",
  ]);
  expect(project.snapshot()).toEqual(before);
});

test("pins are judged by the row as it acts today", async () => {
  const project = twoVersions();
  project.write("definitions/agents.ts", agents("{ ticket: 1 }"));
  for (const [row, expected] of [
    [{ status: "rejecting" }, ["pin-refused"]],
    [{ sunset_at: "2001-01-01" }, ["pin-refused"]],
    [{ killed: "permanent" }, ["pin-refused"]],
    [{ killed: "temporary", sunset_at: "2999-01-01" }, []],
  ]) {
    project.write("definitions/routing.json", JSON.stringify({ ticket: { 1: row } }));
    const found = await checkCodes(project.root);
    expect(found.filter((code) => code.startsWith("pin-"))).toEqual(expected);
  }
});

test("a published version after a draft is edited history, with no ref to compare", async () => {
  const project = twoVersions();
  await publish(project.root);
  project.remove(frozen(1));
  expect(await checkCodes(project.root, { allowDrafts: true })).toContain("published-missing");
  await expect(publish(project.root)).rejects.toThrow("ticket@1");
});

test("a folder with no tools is not a pass", async () => {
  expect((await new Scratch().cli("check")).code).toBe(2);
});

test("an annotation keeps text as text", () => {
  const problem = {
    code: "draft",
    file: "a,b:c.ts",
    line: 3,
    message: "100%\r\n::error::x",
    remedy: "Fix.",
  };
  expect(annotation("error", problem, "app/")).toBe(
    "::error file=app/a%2Cb%3Ac.ts,line=3,title=toolpin draft::100%25%0D%0A::error::x%0AFix.",
  );
});

test("gen after a change to routing or to saved results leaves nothing stale", async () => {
  const project = twoVersions();
  await generate(project.root);
  project.write("definitions/routing.json", '{ "ticket": { "1": { "handler": "own" } } }');
  project.write(
    "definitions/ticket/fixtures/v2.json",
    '{ "format": 1, "results": [{ "key": "T-9" }] }',
  );
  await generate(project.root);
  expect(await checkCodes(project.root, { allowDrafts: true })).toEqual([]);
  expect(project.read("generated/ticket/v1.test.ts")).toMatch(/bypassed: true.*"T-9"/s);
});
