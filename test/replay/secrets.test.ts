import { beforeAll, expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

const PREAMBLE = `
const password = Type.String({ format: "password" });
const hidden = (schema) => ({ ...schema, writeOnly: true });
const text = Type.String();`;
const object = (fields, more = "") => `{ input: Type.Object({ ${fields} }), ${more} }`;
const verbatim = (input) => `{ verbatim: true, input: ${JSON.stringify(input)} }`;

// Every secret holds "S3CR" or 73519, and every value that must be kept holds "kept".
const TOOLS = {
  plain: {
    versions: [
      object(`user: text, pass: password, pin: hidden(Type.Integer({ minimum: 10000 })),
        key: Type.String({ format: "password", pattern: "^sk-\\\\w{12}$" }), url: text`),
      object(
        `name: text, pass: password, pin: hidden(Type.Integer({ minimum: 10000 })),
        key: Type.String({ format: "password", pattern: "^sk-\\\\w{12}$" }), url: text`,
        'changes: [renamed("user", "name")]',
      ),
    ],
    calls: [
      [1, { user: "kept", pass: "S3CR-a", pin: 73519, key: "sk-S3CR56789012", url: "x:S3CR-a@h" }],
    ],
  },
  deep: {
    versions: [
      object(`note: text, list: Type.Array(Type.Object({ token: password })),
        map: Type.Record(text, password), env: hidden(Type.Record(text, text)),
        pair: Type.Tuple([text, password]), maybe: Type.Union([password, Type.Null()]),
        both: Type.Intersect([Type.Object({ a: text }), Type.Object({ a: hidden(text) })]),
        auth: Type.Union([Type.Object({ kind: Type.Literal("none") }), Type.Object({ kind: Type.Literal("key"), key: password })]),
        tree: Type.Recursive((Self) => Type.Object({ pass: password, next: Type.Optional(Self) }))`),
    ],
    calls: [
      [
        1,
        {
          note: "kept",
          list: [{ token: "S3CR-b" }, { token: "S3CR-c" }],
          map: { kept: "S3CR-d" },
          env: { "S3CR-key": "S3CR-e" },
          pair: ["kept", "S3CR-f"],
          maybe: "S3CR-g",
          both: { a: "S3CR-h" },
          auth: { kind: "key", key: "S3CR-i" },
          tree: { pass: "S3CR-j", next: { pass: "S3CR-k", next: { pass: "S3CR-l" } } },
        },
      ],
    ],
  },
  imported: {
    versions: [
      verbatim({
        $schema: "http://json-schema.org/draft-07/schema#",
        type: "object",
        properties: {
          note: { type: "string" },
          behind: { $ref: "#/definitions/secret" },
          beside: { $ref: "#/definitions/text", writeOnly: true },
          tokens: { type: "object", propertyNames: { format: "password" } },
        },
        additionalProperties: { $ref: "#/definitions/secret" },
        definitions: { text: { type: "string" }, secret: { type: "string", format: "password" } },
      }),
    ],
    calls: [
      [
        1,
        {
          note: "kept",
          behind: "S3CR-m",
          beside: "S3CR-n",
          tokens: { "S3CR-o": 1 },
          extra: "S3CR-p",
        },
      ],
    ],
  },
  moved: {
    versions: [
      object("note: text, token: text"),
      object(
        "note: text, auth: Type.Object({ key: password })",
        'changes: [renamed("token", "auth.key")]',
      ),
      object("note: text, key: text", 'changes: [renamed("auth.key", "key")]'),
    ],
    calls: [
      [1, { note: "kept", token: "S3CR-q" }],
      [3, { note: "kept", key: "S3CR-r" }],
    ],
  },
  merged: {
    versions: [object("note: text, old: text")],
    keys: 'replacedBy: { tool: "moved", version: 3, changes: [renamed("old", "key")] },',
    calls: [[1, { note: "kept", old: "S3CR-s" }]],
  },
  encoded: {
    versions: [object("note: text, login: text"), object("note: text, basic: password")],
    adapter: `import { refuse } from "toolpin";
      export const upgrade = ({ note, login }) =>
        note === "refuse" ? refuse("No " + login.toUpperCase().slice(0, 6)) : { note, basic: btoa(login) };`,
    calls: [
      [1, { note: "kept", login: "S3CR-t" }],
      [1, { note: "refuse", login: "s3cr-u-longer" }],
    ],
  },
};

const project = new Scratch();
const lines = (calls) => calls.map((call) => JSON.stringify(call)).join("\n");
const recordings = new Scratch({
  "calls.jsonl": lines(
    Object.entries(TOOLS).flatMap(([name, { calls }]) =>
      calls.map(([version, args]) => ({ name: `${name}_v${Number(version)}`, arguments: args })),
    ),
  ),
  "invalid.jsonl": lines([
    { name: "plain_v1", arguments: { ...TOOLS.plain.calls[0][1], pass: 73519 } },
    { name: "deep_v1", arguments: { ...TOOLS.deep.calls[0][1], env: { "S3CR-key": [] } } },
    { name: "moved_v1", arguments: { note: "kept", token: 73519 } },
    { name: "moved_v3", arguments: { note: "kept" } },
  ]),
});
const SECRET = new RegExp(`S3CR|73519|${btoa("S3CR-t")}`, "i");
const saved = (tool, version) =>
  JSON.parse(project.read(`definitions/${tool}/fixtures/v${version}.json`)).calls;
let report;

beforeAll(async () => {
  for (const [name, { versions, keys = "", adapter }] of Object.entries(TOOLS)) {
    const numbered = versions.map((version, index) => `${index + 1}: ${version}`);
    project.tool(name, `${keys} versions: { ${numbered.join(",\n")} },`, PREAMBLE);
    if (adapter) project.write(`definitions/${name}/adapters/v1-to-v2.ts`, adapter);
  }
  const files = ["calls.jsonl", "invalid.jsonl"].map(recordings.path);
  report = await project.cli("replay", ...files, "--save", "--json");
  await project.must("publish");
});

test("no file that replay, gen or publish writes holds a secret", () => {
  const files = Object.entries(project.snapshot());
  expect(files.filter(([, text]) => SECRET.test(text)).map(([file]) => file)).toEqual([]);
});

test("each call is saved all the same, with its other values", () => {
  for (const [name, { calls }] of Object.entries(TOOLS))
    for (const [version] of calls) expect(JSON.stringify(saved(name, version))).toContain("kept");
  expect(saved("plain", 1)).toMatchObject([{ user: "kept", pass: "redacted", url: "redacted" }]);
  expect(saved("deep", 1)).toMatchObject([
    { map: { kept: "redacted" }, pair: ["kept", "redacted"], auth: { kind: "key" } },
  ]);
});

test("the report says what failed, and quotes no secret", () => {
  expect(report.output).not.toMatch(SECRET);
  expect(JSON.parse(report.stdout).failures.map(({ message }) => message)).toEqual([
    "From encoded v1 to encoded v2: No REDACT",
    expect.stringContaining('not valid at "pass"'),
    expect.stringContaining('not valid at "env"'),
    expect.stringContaining('not valid at "token"'),
    '"key" is required: a string.',
  ]);
});

test("saving the same calls again adds none", async () => {
  const { stdout } = await project.cli(
    "replay",
    recordings.path("calls.jsonl"),
    "--save",
    "--json",
  );
  expect(JSON.parse(stdout).saved).toEqual([]);
});
