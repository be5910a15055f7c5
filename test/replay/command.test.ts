import { beforeAll, expect, test } from "vitest";
import { bin, run, Scratch } from "../support/scratch.js";
import { CONVERSATIONS, jsonLines, replayProject } from "./project.js";

let project;
beforeAll(async () => {
  project = await replayProject();
});

async function replay(text, ...flags) {
  project.write("calls.jsonl", text);
  const { code, stdout } = await project.cli("replay", "calls.jsonl", "--json", ...flags);
  return { code, ...JSON.parse(stdout) };
}

const good = { name: "ticket_v1", arguments: { title: "VPN", body: "Down." } };
const calls = [
  good,
  { name: "ticket", schema_version: 2, arguments: '{"title":"x","priority":"low"}' },
  { name: "ticket_v1", arguments: { titel: "x" } },
  { name: "invoice_v1", arguments: { dollars: 19.99 } },
  { name: "invoice_v1", arguments: { dollars: -1 } },
  { name: "ticket_v9", arguments: {} },
  { name: "weather", arguments: {} },
];

test("a repeated key makes its line unreadable, and a rounded number only its call invalid", async () => {
  const lines = [
    '{"name":"ticket_v1","arguments":{"title":"a","title":"b","body":"c"}}',
    '{"name":"invoice_v1","arguments":{"dollars":9007199254740993}}',
    JSON.stringify({ ...good, sent_at_ns: "BIG" }).replace('"BIG"', "1767006000123456789"),
  ];
  const { calls, failures } = await replay(lines.join("\n"));
  expect(calls).toBe(2);
  expect(failures).toMatchObject([
    {
      line: 1,
      kind: "unreadable",
      message: expect.stringContaining('"arguments.title" is given twice'),
    },
    {
      line: 2,
      kind: "invalid",
      message: expect.stringContaining('"dollars" is a number too large'),
    },
  ]);
});

test("tells an invalid call from one that an adapter broke or refused, each at its line", async () => {
  const report = await replay(jsonLines(...calls));
  expect(report).toMatchObject({ code: 1, calls: 7, other_tools: [{ name: "weather", calls: 1 }] });
  expect(report.versions).toEqual([
    { tool: "invoice", schema_version: 1, calls: 2, ok: 0, invalid: 0, refused: 1, broken: 1 },
    { tool: "ticket", schema_version: 1, calls: 2, ok: 1, invalid: 1, refused: 0, broken: 0 },
    { tool: "ticket", schema_version: 2, calls: 1, ok: 1, invalid: 0, refused: 0, broken: 0 },
  ]);
  expect(report.failures.map(({ line, kind }) => [line, kind])).toEqual([
    [3, "invalid"],
    [4, "broken"],
    [5, "refused"],
    [6, "unknown_version"],
  ]);
  const { stdout } = await project.cli("replay", "calls.jsonl");
  expect(stdout).toMatch(
    /broken by an adapter:\n {2}calls.jsonl:4: invoice_v1\n {4}From invoice v1 .*"cents"/,
  );
});

test("an invalid call is a finding unless allowed, and no valid call is never a pass", async () => {
  const invalid = calls[2];
  expect((await replay(jsonLines(good))).code).toBe(0);
  expect((await replay(jsonLines(good, invalid))).code).toBe(1);
  expect((await replay(jsonLines(good, invalid), "--allow-invalid")).code).toBe(0);
  expect((await replay(jsonLines(invalid), "--allow-invalid")).code).toBe(1);
  expect((await replay(jsonLines(calls[6]))).code).toBe(1);
});

test("a call's own name or tag comes before --pin, and that before --agent", async () => {
  const text = jsonLines(
    { name: "ticket", arguments: { title: "x" } },
    { name: "ticket_v1", arguments: { title: "x" } },
    { name: "ticket", arguments: { title: "x", schema_version: 1 } },
  );
  const seen = async (...flags) =>
    (await replay(text, ...flags)).versions.map((row) => [row.schema_version, row.calls]);
  expect(await seen()).toEqual([[1, 2]]);
  expect(await seen("--agent", "legacy")).toEqual([[1, 3]]);
  expect(await seen("--agent", "legacy", "--pin", "ticket@2")).toEqual([
    [1, 2],
    [2, 1],
  ]);
  expect(await replay(text, "--pin", "ticket@7")).toMatchObject({
    code: 2,
    problems: [{ code: "pin-refused" }],
  });
  expect(await replay(text, "--agent", "nobody")).toMatchObject({ code: 2 });
});

test("a file reads the same however it was saved", async () => {
  const { versions } = await replay(jsonLines(...calls));
  const pretty = (value) => JSON.stringify(value, null, 2);
  const saved = [
    `\uFEFF\r\n${jsonLines(...calls).replaceAll("\n", "\r\n\r\n")}`,
    `\uFEFF${pretty(calls).replaceAll("\n", "\r\n")}`,
    `[${calls.map((call) => JSON.stringify(call)).join(",\n")}]`,
    calls.map(pretty).join("\n"),
    JSON.stringify(calls),
  ];
  for (const text of saved) {
    const report = await replay(text);
    expect(report.versions).toEqual(versions);
    expect(report.failure_counts.unreadable).toBe(0);
  }
  const lines = pretty(calls).split("\n");
  const { failures } = await replay(lines.join("\n"));
  expect(failures.map(({ line }) => lines[line].trim())).toEqual(
    failures.map(({ name }) => `"name": "${name}",`),
  );
});

test("a broken line is named, the first too, and the rest still run", async () => {
  const text = `{"name":"ticket_v1","argu\n${jsonLines(good, 42, { arguments: {} })}oops\n${jsonLines(good)}`;
  const report = await replay(text);
  expect(report).toMatchObject({ code: 1, versions: [{ ok: 2 }] });
  expect(report.failures.map(({ line, kind }) => `${line} ${kind}`)).toEqual(
    [1, 3, 4, 5].map((line) => `${line} unreadable`),
  );
  expect((await replay('[\n  {"name": "ticket_v1"},\n  {oops}\n]')).failures).toMatchObject([
    { line: 3 },
  ]);
});

test("half of a call is named in an array as it is on a line", async () => {
  const items = [
    { name: "ticket_v1", arguments: { title: "x" } },
    { name: "ticket_v1", values: { title: "x" } },
    { type: "custom_tool_call", name: "shell", input: "ls" },
    5,
  ];
  project.write("lines", jsonLines(...items));
  project.write("array", `[${items.map((item) => JSON.stringify(item)).join(",\n")}]`);
  for (const file of ["lines", "array"]) {
    const { code, stdout } = await project.cli("replay", file, "--json");
    const failures = [2, 4].map((line) => ({ kind: "unreadable", line }));
    expect([code, JSON.parse(stdout)]).toMatchObject([1, { calls: 1, failures }]);
  }
});

test("a file with no calls is an error", async () => {
  const tools = [{ type: "function", function: { name: "ticket_v1", parameters: {} } }];
  for (const text of [
    "",
    "\n\n",
    "[]",
    jsonLines({ tools, messages: [{ role: "user", name: "ticket_v1" }] }),
  ]) {
    expect(await replay(text)).toMatchObject({ code: 2, empty_files: ["calls.jsonl"] });
  }
  expect((await project.cli("replay", "missing.jsonl")).code).toBe(2);
});

test("reads every provider's conversations", async () => {
  const turn = { id: "a", name: good.name, args: good.arguments, result: "Done." };
  const conversations = Object.values(CONVERSATIONS).map((shape) => ({ messages: shape([turn]) }));
  expect(await replay(jsonLines(...conversations))).toMatchObject({
    code: 0,
    versions: [{ ok: 5 }],
  });
});

test("says what share of calls a draft would refuse without its adapter, and where", async () => {
  const open = "{ additionalProperties: true }";
  const own = new Scratch().tool(
    "list",
    `versions: { 1: { input: Type.Object({ size: Type.Optional(Type.Integer()), sort: Type.Optional(Type.String()) }, ${open}) }, }, `,
  );
  await own.must("gen");
  await own.must("publish");
  own.edit(
    "definitions/list/tool.ts",
    ") }, },",
    `) }, 2: { input: Type.Object({ size: Type.Optional(Type.Integer({ maximum: 50 })) }, ${open}) } },`,
  );
  const sent = [{}, { size: 5 }, { size: 99 }, { sort: "id" }];
  own.write("calls", jsonLines(...sent.map((args) => ({ name: "list_v1", arguments: args }))));
  const before = own.snapshot();
  expect(JSON.parse((await own.cli("replay", "calls", "--json")).stdout).drafts).toEqual([
    {
      tool: "list",
      schema_version: 2,
      calls: 4,
      refused: 1,
      refused_share: 0.25,
      ignored: 1,
      fields: [
        { path: "size", calls: 1 },
        { path: "sort", calls: 1 },
      ],
    },
  ]);
  expect((await own.cli("replay", "calls")).stdout).toContain(
    "list@2 would refuse 1 of 4 calls (25.0%)",
  );
  expect(own.snapshot()).toEqual(before);
});

test("--save keeps one call of each shape, and check replays them ever after", async () => {
  const own = new Scratch({
    "definitions/note/adapters/v1-to-v2.ts":
      "export const upgrade = (args) => ({ text: args.text });\n",
  }).tool(
    "note",
    `versions: {
      1: { input: Type.Object({ text: Type.String(), pin: Type.Optional(Type.Boolean({ default: false })) }) },
      2: { input: Type.Object({ text: Type.String() }), changes: [dropped("pin", { ignore: true })], adapter: "custom" },
    },`,
  );
  await own.must("gen");
  await own.must("publish");
  const sent = [{ text: "a longer one" }, { text: "héllo" }, { text: "b", pin: true }, { text: 3 }];
  own.write("calls", jsonLines(...sent.map((args) => ({ name: "note_v1", arguments: args }))));
  expect((await own.cli("replay", "calls", "--save")).stdout).toContain("will be committed");
  const saved = own.read("definitions/note/fixtures/v1.json");
  expect(JSON.parse(saved).calls).toEqual([sent[2], sent[1]]);
  await own.cli("replay", "calls", "--save");
  expect(own.read("definitions/note/fixtures/v1.json")).toBe(saved);
  await own.must("check");
  own.edit(
    "definitions/note/adapters/v1-to-v2.ts",
    "args.text",
    'args.text === "héllo" ? 0 : args.text',
  );
  expect(await own.cli("check")).toMatchObject({
    code: 1,
    output: expect.stringContaining("saved"),
  });
});

test("memory stays flat, whatever the names and failures", async () => {
  const lines = Array.from({ length: 150_000 }, (_, index) =>
    JSON.stringify(
      [
        { name: `tool_${index}`, arguments: { padding: "x".repeat(400) } },
        { name: "ticket_v1", arguments: { [`field_${index}`]: "x".repeat(400) } },
        {
          type: "tool_use",
          id: `id_${index}`,
          name: "ticket_v1",
          input: { title: "x".repeat(400) },
        },
      ][index % 3],
    ),
  );
  project.write("big.jsonl", lines.join("\n"));
  const flags = ["--json", "--upgrade", "--out", "big.out"];
  const { stdout } = await run(
    process.execPath,
    ["--max-old-space-size=64", bin, "replay", "big.jsonl", ...flags],
    project.root,
  );
  expect(JSON.parse(stdout)).toMatchObject({ calls: 150_000, upgrade: { upgraded: 50_000 } });
});
