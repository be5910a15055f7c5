// Lists, answer keys and earlier calls, in a project whose drafts change tools in every way.
import { beforeAll, describe, expect, test } from "vitest";
import { prepare } from "../../dist/generator/commands/eval/prepare.js";
import { scoreAnswer } from "../../dist/generator/commands/eval/score.js";
import { jsonLines } from "../replay/project.js";
import { Scratch } from "../support/scratch.js";

const oneOf = (...values) =>
  `Type.Union([${values.map((each) => `Type.Literal("${each}")`).join()}])`;

/** Each tool's first version, which is published, and what is added to it as a draft. */
const TOOLS = {
  ticket: {
    first: `input: Type.Object({
      title: Type.String(), body: Type.Optional(Type.String()), cc: Type.Optional(Type.String()),
      limit: Type.Optional(Type.Integer({ default: 10 })), tags: Type.Optional(Type.Array(Type.String())),
      state: Type.Optional(${oneOf("new", "done")}),
    }), output: Type.Object({ key: Type.String() })`,
    second: `input: Type.Object({
      title: Type.String(), details: Type.Optional(Type.String()), priority: Type.String(),
      limit: Type.Optional(Type.Integer({ default: 100 })), tags: Type.Optional(Type.Array(Type.String())),
      state: Type.Optional(${oneOf("open", "done", "held")}),
    }), output: Type.Object({ id: Type.String() }),
    changes: [
      renamed("body", "details"), backfilled("priority", "low"), dropped("cc", { ignore: true }),
      renamedValues("state", { new: "open" }), renamed("key", "id", { side: "output" }),
    ]`,
  },
  pay: {
    first: `input: Type.Object({ dollars: Type.Integer(), first: Type.String(), last: Type.String() })`,
    second: `input: Type.Object({ cents: Type.Integer(), name: Type.String(), currency: Type.String() }), impact: "breaking"`,
  },
  issues: {
    first: `input: Type.Object({ method: ${oneOf("create", "comment")}, text: Type.String() })`,
    second: `input: Type.Object({ title: Type.String() }), splitsInto: { comment: 1 },
      changes: [renamed("text", "title"), dropped("method", { as: "create" })]`,
  },
  fax: { first: "input: Type.Object({})", removed: "Send an email." },
  start: {
    first: `input: Type.Object({ id: Type.String() })`,
    replacedBy: `{ tool: "power", version: 1, changes: [backfilled("on", true)] }`,
  },
  stop: {
    first: `input: Type.Object({ id: Type.String() })`,
    replacedBy: `{ tool: "power", version: 1, changes: [backfilled("on", false)] }`,
  },
};

const NEW_TOOLS = {
  comment: "Type.Object({ body: Type.String() })",
  power: "Type.Object({ id: Type.String(), on: Type.Boolean() })",
  weather: "Type.Object({ city: Type.String() })",
};

const project = new Scratch({
  "toolpin.config.json": '{ "scheme": "suffix" }',
  "definitions/agents.ts": `import { defineAgents } from "toolpin";
export default defineAgents({ desk: { issues: 1, start: 1 } });`,
});

beforeAll(async () => {
  for (const [name, { first }] of Object.entries(TOOLS))
    project.tool(name, `versions: { 1: { ${first} } },`);
  await project.must("publish");
  for (const [name, { first, second, replacedBy, removed }] of Object.entries(TOOLS)) {
    const versions = `versions: { 1: { ${first} }, ${second ? `2: { ${second} }` : ""} },`;
    const fate = replacedBy ? `replacedBy: ${replacedBy},` : removed && `removed: "${removed}",`;
    project.tool(name, versions + (fate ?? ""));
  }
  for (const [name, input] of Object.entries(NEW_TOOLS))
    project.tool(name, `versions: { 1: { input: ${input} } },`);
  project.write(
    "definitions/pay/adapters/v1-to-v2.ts",
    `import { refuse, todo } from "toolpin";
export const upgrade = ({ dollars, first, last }) =>
  dollars === 666 ? todo("convert it") :
  dollars === 13 ? refuse("Unlucky.") : { cents: dollars * 100, name: first + " " + last, currency: "USD" };`,
  );
  project.write(
    "definitions/issues/adapters/v1-to-v2.ts",
    `export const upgrade = ({ method, text }, sendTo) =>
  method === "comment" ? sendTo("comment", { body: text }) : { title: text };`,
  );
}, 60_000);

function prepared(cases, options = {}) {
  project.write("cases.jsonl", jsonLines(...cases));
  return prepare(project.root, project.path("cases.jsonl"), options);
}

const chatCall = (name, args, more = {}) => ({
  id: "a",
  type: "function",
  function: { name, arguments: JSON.stringify(args), ...more },
});

async function scoreOf(arm, key, ...calls) {
  const message = {
    tool_calls: calls.map(([name, args], id) => ({ ...chatCall(name, args), id })),
  };
  const reading = await arm.read({ choices: [{ message, finish_reason: "tool_calls" }] });
  const { correct, tool, valid, wrongFields } = scoreAnswer(key, reading.calls);
  return correct ? "correct" : !tool ? "wrong tool" : !valid ? "invalid" : wrongFields.join();
}

const NO_CALL = [{ prompt: "Hello.", expect: null }];

test.each([
  [
    {},
    "fax@1 issues@1 pay@1 start@1 stop@1 ticket@1",
    "comment@1 issues@2 pay@2 power@1 ticket@2 weather@1",
  ],
  [{ agent: "desk" }, "issues@1 start@1", "comment@1 issues@2 power@1"],
  [
    { agent: "desk", baseline: { power: 1 }, candidate: { start: 1, comment: null } },
    "issues@1 power@1",
    "issues@2 start@1",
  ],
])("the lists for %j", async (options, baseline, candidate) => {
  const { arms } = await prepared(NO_CALL, options);
  const listOf = ({ pins }) =>
    Object.entries(pins)
      .map((pin) => pin.join("@"))
      .join(" ");
  expect([listOf(arms.baseline), listOf(arms.candidate)]).toEqual([baseline, candidate]);
});

describe("one key scores both arms", () => {
  const NAME = { first: "A", last: "B" };
  // A key, then what is left unscored, then answers in either arm with their scores.
  const KEYS = [
    [
      "a rename, with no backfill or default scored",
      ["ticket_v1", { body: "b" }],
      [],
      [
        ["ticket_v1", { title: "any", body: "b" }, "correct"],
        ["ticket_v2", { title: "any", details: "b", priority: "high" }, "correct"],
        ["ticket_v2", { title: "any", details: "c", priority: "low" }, "details"],
        ["ticket_v2", { details: "b" }, "invalid"],
        ["pay_v2", {}, "wrong tool"],
      ],
    ],
    [
      "a stated value that a default may supply",
      ["ticket_v1", { limit: 10 }],
      [],
      [
        ["ticket_v1", { title: "t" }, "correct"],
        ["ticket_v2", { title: "t", priority: "p" }, "limit"],
      ],
    ],
    [
      "a dropped field",
      ["ticket_v1", { title: "t", cc: "x" }],
      ["cc"],
      [
        ["ticket_v1", { title: "t" }, "correct"],
        ["ticket_v2", { title: "t", priority: "p" }, "correct"],
      ],
    ],
    [
      "a field and a value that the baseline lacks",
      ["ticket_v2", { details: "d", priority: "high", state: "held" }],
      ["priority", "state"],
      [
        ["ticket_v1", { title: "t", body: "d" }, "correct"],
        ["ticket_v2", { title: "t", details: "d", priority: "low" }, "correct"],
        ["ticket_v1", { title: "t" }, "details"],
      ],
    ],
    [
      "a renamed value, and a list",
      ["ticket_v2", { state: "open", tags: ["a"] }],
      [],
      [
        ["ticket_v1", { title: "t", state: "new", tags: ["a"] }, "correct"],
        ["ticket_v1", { title: "t", state: "done", tags: ["a", "b"] }, "state,tags"],
      ],
    ],
    [
      "part of a call, through a hand-written adapter",
      ["pay_v1", { dollars: 5 }],
      [],
      [
        ["pay_v2", { cents: 500, name: "any", currency: "EUR" }, "correct"],
        ["pay_v2", { cents: 5, name: "any", currency: "USD" }, "cents"],
      ],
    ],
    [
      "a newer key, through a hand-written adapter",
      ["pay_v2", { cents: 500, name: "A B", currency: "EUR" }],
      ["currency"],
      [
        ["pay_v1", { dollars: 5, ...NAME }, "correct"],
        ["pay_v1", { dollars: 6, first: "A", last: "C" }, "cents,name"],
      ],
    ],
    [
      "a split, from before it",
      ["issues_v1", { method: "comment" }],
      [],
      [
        ["issues_v1", { method: "comment", text: "t" }, "correct"],
        ["issues_v1", { method: "create", text: "t" }, "wrong tool"],
        ["comment_v1", { body: "t" }, "correct"],
        ["issues_v2", { title: "t" }, "wrong tool"],
      ],
    ],
    [
      "a split, from after it",
      ["comment_v1", { body: "t" }],
      [],
      [
        ["issues_v1", { method: "comment", text: "t" }, "correct"],
        ["issues_v1", { method: "comment", text: "u" }, "body"],
      ],
    ],
    [
      "a merge, from before it",
      ["start_v1"],
      [],
      [
        ["start_v1", { id: "1" }, "correct"],
        ["stop_v1", { id: "1" }, "wrong tool"],
        ["stop_v1", {}, "wrong tool"],
        ["power_v1", { id: "1", on: true }, "correct"],
        ["power_v1", { id: "1", on: false }, "wrong tool"],
      ],
    ],
    [
      "a merge, from after it",
      ["power_v1", { on: false }],
      [],
      [
        ["stop_v1", { id: "1" }, "correct"],
        ["start_v1", { id: "1" }, "on"],
      ],
    ],
  ];
  let ready;
  beforeAll(async () => {
    ready = await prepared([
      ...KEYS.map(([prompt, [name, args]]) => ({ prompt, expect: { name, arguments: args } })),
      { prompt: "Fax it.", expect: { name: "fax_v1" } },
      { prompt: "Rain?", expect: { name: "weather_v1" } },
    ]);
  });
  const armOf = (name) =>
    Object.values(ready.arms).find(({ tools }) =>
      tools.some((tool) => tool.function.name === name),
    );

  test.each(KEYS)("%s", async (title, _, unscored, answers) => {
    const { key } = ready.cases.find(({ source }) => source.messages[0].content === title);
    expect(key.unscored).toEqual(unscored);
    for (const [name, args, score] of answers)
      expect([name, args, await scoreOf(armOf(name), key, [name, args])]).toEqual([
        name,
        args,
        score,
      ]);
  });

  test("no call, several calls, and a name that the arm does not list", async () => {
    const { baseline } = ready.arms;
    const { key } = ready.cases[0];
    const right = ["ticket_v1", { title: "t", body: "b" }];
    expect(await scoreOf(baseline, null)).toBe("correct");
    expect(await scoreOf(baseline, null, right)).toBe("wrong tool");
    expect(await scoreOf(baseline, key)).toBe("wrong tool");
    expect(await scoreOf(baseline, key, ["stop_v1", { id: "1" }], right)).toBe("correct");
    const newer = ["ticket_v2", { title: "t", details: "b", priority: "p" }];
    expect(await scoreOf(baseline, key, newer)).toBe("wrong tool");
  });

  test("a case for a new tool is no gain, but one for a removed tool is a loss", () => {
    expect(ready.skipped.map(({ line }) => line)).toEqual([KEYS.length + 2]);
    expect(ready.cases.at(-1).key.arms).toEqual(["baseline"]);
  });
});

const after = (call, result) => ({
  messages: [
    { role: "user", content: "Go." },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: "a", content: JSON.stringify(result) },
  ],
  expect: null,
});

test("every case that cannot be scored is a problem at its line", async () => {
  const keys = [
    ["ticket_v9", {}, /version of the expected call to ticket_v9 is not known/],
    ["ticket_v1", { details: "d" }, /"details"/],
    ["ticket_v1", { limit: "ten" }, /does not fit ticket v1\. "limit"[^"]*("ten")?[^"]*$/],
    ["pay_v1", { first: "A" }, /leaves out "last"/],
    ["pay_v1", { dollars: 13 }, /does not reach the newest version.*Unlucky/],
    ["issues_v1", undefined, /leaves out "method"/],
  ];
  const cases = [
    ...keys.map(([name, args], n) => ({ prompt: `${n}`, expect: { name, arguments: args } })),
    after(chatCall("ticket_v2", { title: "t", priority: "high" }), { id: "1" }),
    after(chatCall("ticket_v1", { title: "t" }), { wrong: 1 }),
  ];
  const { problems } = await prepared(cases).catch((error) => error);
  expect(problems.map(({ line, message }) => [line, message])).toEqual(
    [...keys.map((key) => key[2]), /no form in the older version/, /result does not fit/].map(
      (pattern, index) => [index + 1, expect.stringMatching(pattern)],
    ),
  );
});

test("an unfinished adapter is blamed, and not the case", async () => {
  const call = { name: "pay_v1", arguments: { dollars: 666, first: "A", last: "B" } };
  const { problems } = await prepared([{ prompt: "Pay.", expect: call }]).catch((error) => error);
  expect(problems).toMatchObject([{ remedy: expect.stringMatching(/^Finish or correct/) }]);
});

const shownIn = (messages) => {
  const { name, arguments: args, ...rest } = messages[1].tool_calls[0].function;
  expect(rest).toEqual({});
  return [name, JSON.parse(args), JSON.parse(messages[2].content)];
};

test("earlier calls follow merges and splits, up and down", async () => {
  const { cases } = await prepared([
    after(chatCall("stop_v1", { id: "1" }), 1),
    after(chatCall("power_v1", { id: "1", on: false }), 2),
    after(chatCall("issues_v1", { method: "comment", text: "t" }), 3),
    after(chatCall("ticket_v1", { title: "t" }), { error: "tool_error" }),
    after(chatCall("anothers_tool", { x: 1 }), 4),
  ]);
  const names = cases.map(({ messages }) =>
    Object.values(messages).map((each) => shownIn(each)[0]),
  );
  expect(names.join(" ")).toBe(
    "stop_v1,power_v1 stop_v1,power_v1 issues_v1,comment_v1 ticket_v1,ticket_v2 anothers_tool,anothers_tool",
  );
});

test.each([
  ["stable", "ticket", {}, "ticket", { schema_version: 2 }],
  ["tagged", "ticket", { schema_version: 1 }, "ticket", { schema_version: 2 }],
  ["plain", "ticket", {}, "ticket", {}],
  ["major", "ticket_v1", {}, "ticket_v2", {}],
  ["suffix", "ticket_v1", {}, "ticket_v2", {}],
])(
  "under %s, each arm is shown and read in its own version",
  async (scheme, oldName, oldTag, newName, newTag) => {
    project.write("toolpin.config.json", JSON.stringify({ scheme }));
    const older = { title: "t", body: "b", limit: 5, state: "new" };
    const newer = { title: "t", details: "b", priority: "low", limit: 5, state: "open" };
    const expected = { name: oldName, schema_version: 1, arguments: { body: "b" } };
    const { cases, arms } = await prepared([
      { ...after(chatCall(oldName, older, { schema_version: 1 }), { key: "1" }), expect: expected },
      after(chatCall(newName, newer, { schema_version: 2 }), { id: "1" }),
    ]);
    for (const { messages } of cases) {
      expect(shownIn(messages.baseline)).toEqual([oldName, { ...oldTag, ...older }, { key: "1" }]);
      expect(shownIn(messages.candidate)).toEqual([newName, { ...newTag, ...newer }, { id: "1" }]);
    }
    const [{ key }] = cases;
    expect(await scoreOf(arms.baseline, key, [oldName, { ...oldTag, ...older }])).toBe("correct");
    expect(await scoreOf(arms.candidate, key, [newName, { ...newTag, ...newer }])).toBe("correct");
  },
);

test("in strict mode, a null is a field left out, in an answer and in a key", async () => {
  project.write(
    "toolpin.config.json",
    '{ "scheme": "suffix", "format": "openai-chat", "strict": true }',
  );
  const args = { title: "t", body: "b", cc: null, limit: null, tags: null, state: null };
  const { cases, arms } = await prepared([
    { prompt: "Go.", expect: { name: "ticket_v1", arguments: args } },
  ]);
  const [{ key }] = cases;
  expect(key.leaves.map(({ path }) => path.join())).toEqual(["title", "details"]);
  expect(await scoreOf(arms.baseline, key, ["ticket_v1", args])).toBe("correct");
});
