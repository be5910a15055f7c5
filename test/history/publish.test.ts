import { expect, test } from "vitest";
import { generate } from "../../generator/commands/gen/generate.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { Scratch, toolSource } from "../support/scratch.js";
import {
  ADAPTER,
  ADAPTER_SOURCE,
  checkCodes,
  codesOf,
  frozen,
  refusal,
  reworded,
  ticket,
  TOOL,
  twoVersions,
  V1,
  V2,
} from "./project.js";

const SAVED = "definitions/ticket/fixtures/v1.json";
const stored = (project, file) => JSON.parse(project.read(file));
const names = (project) => stored(project, frozen(1)).fixtures.calls.map(({ name }) => name);

test("publishing a version freezes its fixtures; publishing the next records the step and touches no older file", async () => {
  const project = new Scratch({ [TOOL]: ticket(V1) });
  expect((await project.must("publish")).stdout).toContain("Published ticket@1.");
  const first = project.read(frozen(1));
  expect(JSON.parse(first)).toMatchObject({
    format: 2,
    tool: "ticket",
    version: 1,
    major: 1,
    records: [],
  });

  project.write(
    TOOL,
    ticket(
      V1,
      V2,
      V2.replace("2: {", "3: {")
        .replace("Open", "File")
        .replace(/changes:.*/, ""),
    ),
  );
  project.write(ADAPTER, ADAPTER_SOURCE);
  expect(JSON.parse((await project.must("publish", "--json")).stdout).published).toMatchObject([
    { version: 2, impact: "breaking" },
    { version: 3, impact: "behavioural" },
  ]);
  expect(project.read(frozen(1))).toBe(first);
  expect(stored(project, frozen(3)).major).toBe(2);
  const [record] = stored(project, frozen(2)).records;
  expect(record.calls["example #1"]).toEqual({
    value: { title: "VPN is down", details: "Since 09:00.", queue: "general" },
  });
  const [result] = stored(project, frozen(2)).fixtures.results;
  expect(record.results[result.name]).toEqual({ value: { id: result.value.key } });

  expect(await checkCodes(project.root)).toEqual([]);
  const before = project.snapshot();
  expect(await publish(project.root)).toEqual({ published: [], updated: [], listed_names: [] });
  expect(project.snapshot()).toEqual(before);
});

test.each([
  ["adapter-unfinished", (project) => project.remove(ADAPTER)],
  ["adapter-loses-field", (project) => project.edit(ADAPTER, "details: args.body,", "")],
  ["load-failed", (project) => project.write(ADAPTER, `${ADAPTER_SOURCE}throw new Error("no");`)],
  [
    "fixture-invalid",
    (project) => project.write(SAVED, '{ "format": 1, "calls": [{ "title": 1 }] }'),
  ],
  ["invalid-json", (project) => project.write(frozen(1), "{")],
])("it refuses with %s, and publishes no other tool either", async (code, spoil) => {
  const project = twoVersions().tool("another", `versions: { ${V1} }`);
  spoil(project);
  const before = project.snapshot();
  expect(codesOf(await refusal(publish(project.root)))).toEqual([code]);
  expect(project.snapshot()).toEqual(before);
});

test("one tool can be published while another is unfinished", async () => {
  const project = new Scratch({ [TOOL]: ticket(V1, V2) }).tool("another", `versions: { ${V1} }`);
  expect((await publish(project.root, { tool: "another" })).published).toMatchObject([
    { tool: "another" },
  ]);
  expect(project.exists(frozen(1))).toBe(false);
  expect(await refusal(publish(project.root, { tool: "tickt" }))).toMatchObject([
    { code: "unknown-tool", remedy: "Did you mean ticket?", unreadable: true },
  ]);
});

test("published files are taken back if generated/ cannot be written", async () => {
  const project = twoVersions();
  project.write("generated", "a file where the folder should be");
  await expect(publish(project.root)).rejects.toThrow(/ENOTDIR|EEXIST/);
  expect(project.exists("definitions/ticket/published")).toBe(false);
});

test("an edit to a published version blocks the next", async () => {
  const project = new Scratch({ [TOOL]: ticket(V1) });
  await publish(project.root);
  project.write(TOOL, ticket(reworded(1, "Open a tickte."), reworded(2, "File a ticket.")));
  expect(codesOf(await refusal(publish(project.root, { updateFixtures: true })))).toEqual([
    "published-edited",
  ]);
});

test("only --update-fixtures changes a record", async () => {
  const project = twoVersions();
  await publish(project.root);
  project.edit(ADAPTER, '"general"', '"triage"');
  expect(await checkCodes(project.root)).toEqual(["fixture-record-changed"]);
  expect(codesOf(await refusal(publish(project.root)))).toEqual(["fixture-record-changed"]);
  expect((await project.must("publish", "--update-fixtures")).stdout).toContain(
    "Updated ticket@2: recorded results changed",
  );
  expect(await checkCodes(project.root)).toEqual([]);

  project.edit(ADAPTER, "details: args.body,", "");
  expect(codesOf(await refusal(publish(project.root, { updateFixtures: true })))).toEqual([
    "adapter-loses-field",
  ]);
});

test("frozen fixtures outlive their examples, and later ones run too", async () => {
  const project = twoVersions();
  await publish(project.root);
  project.edit(TOOL, "VPN is down", "Printer on fire");
  await generate(project.root);
  expect(await checkCodes(project.root)).toEqual([]);
  for (const title of ["VPN is down", "Printer on fire"]) {
    project.write(
      ADAPTER,
      ADAPTER_SOURCE.replace("args.title", `args.title === "${title}" ? "" : args.title`),
    );
    expect(await checkCodes(project.root)).toEqual(["adapter-alters-field"]);
  }
});

test("a record that lost a call fails check, and publish completes it", async () => {
  const project = twoVersions();
  await publish(project.root);
  const whole = project.read(frozen(2));
  const file = JSON.parse(whole);
  delete file.records[0].calls.fullest;
  project.write(frozen(2), JSON.stringify(file));
  await generate(project.root);
  expect(await checkCodes(project.root)).toEqual(["step-unrecorded"]);
  await publish(project.root);
  expect(project.read(frozen(2))).toBe(whole);
});

test("--update-fixtures freezes newly saved calls, and lets go of those taken out", async () => {
  const project = twoVersions();
  project.write(SAVED, '{ "format": 1, "calls": [{ "title": "confidential" }] }');
  await publish(project.root);
  expect(names(project)).toContain("saved #1");
  project.write(SAVED, '{ "format": 1, "calls": [{ "title": "public" }] }');
  await publish(project.root, { updateFixtures: true });
  expect(project.read(frozen(2))).toContain('"public"');
  expect(JSON.stringify(project.snapshot())).not.toContain("confidential");
  expect(await checkCodes(project.root)).toEqual([]);
});

test("a step into a replacement is recorded once both of its ends are published", async () => {
  const project = new Scratch({ [TOOL]: ticket(V1) }).tool("issue", `versions: { ${V1} }`);
  await publish(project.root);
  project.write(
    TOOL,
    toolSource("ticket", `versions: { ${V1} }, replacedBy: { tool: "issue", version: 1 }`),
  );
  await generate(project.root);
  expect(await checkCodes(project.root)).toEqual(["step-unrecorded"]);
  expect(await checkCodes(project.root, { allowDrafts: true })).toEqual([]);
  await publish(project.root);
  expect(stored(project, frozen(1)).records).toMatchObject([{ to: { tool: "issue", version: 1 } }]);
  expect(await checkCodes(project.root)).toEqual([]);
});

test("a downgrade must keep the fields that the older result has too", async () => {
  const output = (more) => `Type.Object({
    rows: Type.Array(Type.Object({ note: Type.Optional(Type.String()), ${more} })),
  })`;
  const project = new Scratch().tool(
    "ticket",
    `versions: {
      1: { input: Type.Object({}), output: ${output("")} },
      2: { input: Type.Object({}), output: ${output("size: Type.Number()")}, adapter: "custom" },
    }`,
  );
  const adapter = (row) => `export const upgrade = () => ({});
export const downgrade = (result) => ({ rows: result.rows.map(({ note }) => (${row})) });
`;
  project.write(ADAPTER, adapter("{}"));
  expect(await refusal(publish(project.root))).toMatchObject([
    {
      code: "adapter-loses-field",
      file: ADAPTER,
      message: expect.stringContaining("rows[0].note"),
    },
  ]);
  project.write(ADAPTER, adapter("{ note }"));
  expect((await publish(project.root)).published).toHaveLength(2);
});

test("a value may change only on a step that declares a change of meaning", async () => {
  const versions = (label) => `versions: {
    1: { input: Type.Object({ amount: Type.Number({ maximum: 1000 }) }) },
    2: { input: Type.Object({ amount: Type.Number() }), ${label} },
  }`;
  const project = new Scratch().tool("ticket", versions('adapter: "custom"'));
  project.write(ADAPTER, "export const upgrade = (args) => ({ amount: args.amount * 100 });\n");
  expect(codesOf(await refusal(publish(project.root)))).toEqual(["adapter-alters-field"]);
  project.tool("ticket", versions('impact: "breaking"'));
  await publish(project.root);
  expect(stored(project, frozen(2))).toMatchObject({ impact: "breaking", major: 2 });
});
