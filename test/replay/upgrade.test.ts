import { beforeAll, describe, expect, test } from "vitest";
import { upgradeConversation } from "../../dist/runtime/operations/replay/upgrade-conversation.js";
import { Scratch } from "../support/scratch.js";
import { CONVERSATIONS, jsonLines, replayProject } from "./project.js";

let project;
let catalog;
beforeAll(async () => {
  project = await replayProject();
  ({ catalog } = await project.load());
});

const ticket = {
  name: "ticket_v1",
  args: { title: "VPN", body: "Down." },
  result: {
    rows: [
      { key: "T-1", state: "new" },
      { key: "T-2", state: "done" },
    ],
    queue: "eu",
  },
};
const newTicket = {
  name: "ticket_v2",
  args: { title: "VPN", details: "Down.", priority: "low" },
  result: {
    rows: [
      { id: "T-1", state: "open" },
      { id: "T-2", state: "done" },
    ],
  },
};
const untouched = [
  { name: "ticket_v1", args: { title: "Again" }, result: "No capacity.", failed: true },
  { name: "ticket_v1", args: { titel: "Typo" }, result: "Unknown field.", failed: true },
  { name: "weather", args: { name: "ticket_v1", arguments: { title: "Data." } }, result: "Sun." },
  { name: "invoice_v1", args: { dollars: 12 }, result: { total: 12 } },
];
const withIds = (turns, id = (index) => `call_${index}`) =>
  turns.map((turn, index) => ({ ...turn, id: id(index) }));

describe.each(Object.entries(CONVERSATIONS))("%s", (format, conversationOf) => {
  const before = conversationOf(withIds([ticket, ...untouched]));
  const after = conversationOf(withIds([newTicket, ...untouched]));

  test("names, arguments and results change, and nothing else", () => {
    const given = structuredClone(before);
    const { conversation, upgraded, left } = upgradeConversation(catalog, given);
    expect(conversation).toEqual(after);
    expect(given).toEqual(before);
    expect(upgraded).toBe(1);
    expect(left.map(({ reason }) => reason)).toEqual(["failed", "invalid", "result"]);
    expect(upgradeConversation(catalog, conversation)).toMatchObject({ conversation, upgraded: 0 });
  });

  test("calls that share an id keep their own results", () => {
    const same = (turns) => conversationOf(withIds(turns, () => "call"));
    const [failed] = untouched;
    const { conversation } = upgradeConversation(catalog, [
      same([ticket]).slice(0, -1),
      same([failed, ticket]),
      same([ticket, failed]),
    ]);
    expect(conversation.slice(1)).toEqual([same([failed, newTicket]), same([newTicket, failed])]);
  });

  test("the command keeps a file's layout, however it was saved", async () => {
    const pretty = (messages) =>
      `\uFEFF${JSON.stringify({ seed: 0, messages }, null, 4)}\n`
        .replace('"seed": 0', '"seed": 12345678901234567891.0')
        .replaceAll("\n", "\r\n");
    for (const save of [pretty, (messages) => jsonLines(...messages)]) {
      project.write(`${format}.json`, save(before));
      const { code } = await project.cli("replay", `${format}.json`, "--upgrade", "--out", "out");
      expect(project.read("out")).toBe(save(after));
      expect(project.read(`${format}.json`)).toBe(save(before));
      expect(code).toBe(1);
    }
  });
});

const upgradedCall = (call, options?) => upgradeConversation(catalog, call, options).conversation;

test("a default is written out only where the newest version's differs", () => {
  expect(upgradedCall({ name: "search_v1", arguments: { foo: { value: 1 } } })).toEqual({
    name: "search_v2",
    arguments: { bar: { value: 1 }, limit: 10 },
  });
  const explicit = { name: "search_v1", arguments: { foo: { value: 1 }, limit: 100, page: 1 } };
  expect(upgradedCall(explicit).arguments).toEqual({ bar: { value: 1 }, limit: 100, page: 1 });
});

test("a replaced tool's call goes to its successor", () => {
  expect(upgradedCall({ name: "find", arguments: '{"foo":{"value":2}}' })).toEqual({
    name: "search_v2",
    arguments: '{"bar":{"value":2},"limit":10}',
  });
});

test("under each scheme the call says its new version, so a second upgrade changes nothing", () => {
  const cases = [
    [
      "tagged",
      { name: "invoice", arguments: { schema_version: 1, dollars: 2 } },
      { name: "invoice", arguments: { schema_version: 2, cents: 200 } },
    ],
    [
      "plain",
      { name: "invoice", arguments: { dollars: 2 } },
      { name: "invoice", arguments: { cents: 200 }, schema_version: 2 },
    ],
    [
      "suffix",
      { name: "invoice", schema_version: 1, arguments: { dollars: 2 } },
      { name: "invoice_v2", schema_version: 2, arguments: { cents: 200 } },
    ],
    [
      "major",
      { name: "invoice_v1", arguments: { dollars: 2 } },
      { name: "invoice_v2", arguments: { cents: 200 } },
    ],
  ];
  for (const [scheme, before, after] of cases) {
    const options = { scheme, pins: { invoice: 1 } };
    expect(upgradedCall(before, options)).toEqual(after);
    expect(upgradeConversation(catalog, after, options)).toMatchObject({ upgraded: 0, left: [] });
  }
});

test("strict mode's nulls mean absent", () => {
  const chat = (turn) => CONVERSATIONS["openai-chat"]([{ ...turn, id: "a", result: "Done." }]);
  const strict = chat({ name: "search_v1", args: { foo: { value: 1 }, limit: null, page: null } });
  expect(upgradeConversation(catalog, strict).left).toMatchObject([{ reason: "invalid" }]);
  expect(upgradedCall(strict, { strict: true })).toEqual(
    chat({ name: "search_v2", args: { bar: { value: 1 }, limit: 10 } }),
  );
});

test("what run.respond wrote is read back, warnings and all", async () => {
  const { createToolbox } = await project.load();
  const handlers = { ticket: () => newTicket.result, search() {}, invoice() {} };
  const run = await createToolbox({ handlers }).start({
    pins: { ticket: 1 },
    format: "openai-chat",
  });
  const [, message] = CONVERSATIONS["openai-chat"](withIds([ticket, untouched[1]]));
  const answers = await run.respond({ choices: [{ finish_reason: "tool_calls", message }] });
  const [, upgraded, failed] = upgradedCall([message, ...answers]);
  expect(upgraded.content).toBe(JSON.stringify(newTicket.result));
  expect(failed).toBe(answers[1]);

  for (const warned of [
    (json) => `${json}\n\nWarning: ticket v1 is deprecated, but still works.`,
    (json) => `${json.slice(0, -1)},"toolpin_warnings":["cc was ignored."]}`,
  ]) {
    const stored = { ...answers[0], content: warned(answers[0].content) };
    expect(upgradedCall([message, stored, answers[1]])[1].content).toBe(warned(upgraded.content));
  }
});

test("a result that is not its version's keeps its call in that version", () => {
  const conversation = CONVERSATIONS.anthropic(withIds([{ ...ticket, result: "[truncated]" }]));
  expect(upgradeConversation(catalog, conversation)).toMatchObject({
    conversation,
    left: [{ path: "[0].content[1]", name: "ticket_v1", reason: "result" }],
  });
});

test("an adapter's upgradeResult converts a meaning, if its downgrade undoes it", async () => {
  const file = "definitions/invoice/adapters/v1-to-v2.ts";
  const adapter = project.read(file);
  const gemini = (name, args, total) => CONVERSATIONS.gemini([{ name, args, result: { total } }]);
  const before = gemini("invoice_v1", { dollars: 12 }, 12);
  for (const [factor, after] of [
    [100, gemini("invoice_v2", { cents: 1200 }, 1200)],
    [10, before],
  ]) {
    project.write(
      file,
      `${adapter}export const upgradeResult = ({ total }) => ({ total: total * ${Number(factor)} });`,
    );
    await project.must("gen");
    expect(upgradeConversation((await project.load()).catalog, before).conversation).toEqual(after);
  }
  project.write(file, adapter);
});

test("the input is never overwritten, under any of its names", async () => {
  const text = jsonLines({ name: "ticket_v1", arguments: { title: "x" } });
  project.write("in.jsonl", text);
  const { linkSync, symlinkSync } = await import("node:fs");
  symlinkSync(project.path("in.jsonl"), project.path("soft"));
  linkSync(project.path("in.jsonl"), project.path("hard"));
  for (const out of ["./definitions/../in.jsonl", "soft", "hard"]) {
    const { code, stderr } = await project.cli("replay", "in.jsonl", "--upgrade", "--out", out);
    expect([code, stderr]).toEqual([2, expect.stringContaining("never overwritten")]);
  }
  expect((await project.cli("replay", "in.jsonl", "--upgrade")).code).toBe(2);
  for (const [out, message] of [
    ["no/out", "Its folder does not exist."],
    ["no/", "Its folder does not exist."],
    ["", "--out <new file>"],
  ]) {
    const { stderr } = await project.cli("replay", "in.jsonl", "--upgrade", "--out", out);
    expect(stderr).toContain(message);
  }
  expect(project.read("in.jsonl")).toBe(text);
});

test("broken lines are copied byte for byte, and a file with no calls writes nothing", async () => {
  const { readFileSync } = await import("node:fs");
  const junk = Buffer.from('{"name": "cut\n\xff\xfe\n', "latin1");
  const call = (name, args) => Buffer.from(JSON.stringify({ name, arguments: args }));
  project.write("mixed", Buffer.concat([junk, call("ticket_v1", ticket.args)]));
  await project.cli("replay", "mixed", "--upgrade", "--out", "mixed.out");
  expect(readFileSync(project.path("mixed.out"))).toEqual(
    Buffer.concat([junk, call("ticket_v2", newTicket.args)]),
  );
  project.write("none", "[]");
  expect((await project.cli("replay", "none", "--upgrade", "--out", "none.out")).code).toBe(2);
  expect(Object.keys(project.snapshot()).filter((file) => file.startsWith("none."))).toEqual([]);
});

test("a command that is stopped halfway leaves no file behind", async () => {
  const stopping = `export const upgrade = () => void process.kill(process.pid, "SIGINT");`;
  const stopped = new Scratch({
    "definitions/ping/adapters/v1-to-v2.ts": stopping,
    in: jsonLines({ name: "ping_v1", arguments: {} }),
  }).tool(
    "ping",
    `versions: { 1: { input: Type.Object({}) }, 2: { input: Type.Object({}), impact: "breaking" } },`,
  );
  const before = stopped.snapshot();
  const { code } = await stopped.cli("replay", "in", "--upgrade", "--out", "out");
  expect([code, stopped.snapshot()]).toEqual([128, before]);
});
