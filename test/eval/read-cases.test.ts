import { expect, test } from "vitest";
import { readCases } from "../../generator/commands/eval/cases/index.js";
import { jsonLines } from "../replay/project.js";
import { Scratch } from "../support/scratch.js";

const folder = new Scratch();
const read = (text) => {
  folder.write("cases.jsonl", text);
  return readCases(folder.path("cases.jsonl"));
};
const problemsOf = (text) =>
  read(text).then(
    () => [],
    ({ problems }) => problems.map(({ line, message, remedy }) => `${line}: ${message} ${remedy}`),
  );
const user = { role: "user", content: "Hi" };
const called = (id) => [
  {
    role: "assistant",
    tool_calls: [{ id, type: "function", function: { name: "a_v1", arguments: "{}" } }],
  },
  { role: "tool", tool_call_id: id, content: "ok" },
];

test.each([
  [{ name: "a_v1" }, undefined],
  [{ name: "a_v1", arguments: { q: 1 } }, { q: 1 }],
  [{ name: "a_v1", arguments: '{"q":1}' }, { q: 1 }],
  [{ name: "a_v1", args: { q: 1 } }, { q: 1 }],
  [{ type: "tool_use", id: "t", name: "a_v1", input: { q: 1 } }, { q: 1 }],
  [{ functionCall: { name: "a_v1" } }, undefined],
  [called("c")[0], {}],
])("expect may be %j", async (key, args) => {
  const [one] = await read(jsonLines({ prompt: "Hi", expect: key }));
  expect([one.messages, one.expect?.name, one.expect?.arguments]).toEqual([[user], "a_v1", args]);
});

test("a BOM, CRLF and blank lines change only the line numbers, and a JSON array is read too", async () => {
  const cases = [
    { prompt: "a", expect: null },
    { id: "b", prompt: "b", expect: null },
  ];
  const [a, b] = cases.map((one) => JSON.stringify(one));
  expect(await read(`\ufeff${a}\r\n \r\n${b}\r\n\r\n`)).toMatchObject([
    { id: "line 1", line: 1, expect: null },
    { id: "b", line: 3, expect: null },
  ]);
  expect((await read(JSON.stringify(cases, null, 2))).map(({ line }) => line)).toEqual([2, 6]);
});

test("every problem is reported, each with its line", async () => {
  const prompt = "Hi";
  const rows: [unknown, RegExp][] = [
    [{ prompt }, /no "expect"/],
    [{ prompt, expect: null, mesages: [] }, /"mesages".*Did you mean "messages"/],
    [{ prompt, expect: { name: "a", argumets: {} } }, /Did you mean "arguments"/],
    [{ prompt, expect: { name: "a", arguments: {}, version: 1 } }, /mean "schema_version"/],
    [{ prompt, expect: { type: "tool_use", name: "a", with: {} } }, /the key "with"/],
    [{ prompt, expect: {} }, /not a call/],
    [{ prompt, expect: "none" }, /not a call/],
    [{ prompt, expect: [{ name: "a" }, { name: "b" }] }, /holds 2 calls/],
    [{ prompt, expect: { name: "a", arguments: "{" } }, /cannot be read/],
    [{ prompt, messages: [user], expect: null }, /both/],
    [{ prompt: " ", expect: null }, /blank/],
    [{ messages: [{ role: "user", contnet: "a" }], expect: null }, /mean "content"/],
    [{ messages: [user, called("c")[0], user], expect: null }, /"c" has no result/],
    [{ messages: [user, { role: "assistant", content: "a" }], expect: null }, /last message/],
    ['{"prompt":"a","expect":null,"expect":{"name":"a"}}', /given twice/],
    ['{"prompt":"a","expect":{"name":"a","arguments":{"n":9007199254740993}}}', /arguments\.n/],
    ['{"prompt":', /not valid JSON/],
  ];
  const lines = rows.map(([row]) => (typeof row === "string" ? row : JSON.stringify(row)));
  expect(await problemsOf(lines.join("\n"))).toEqual(
    rows.map(([, { source }], index) => expect.stringMatching(`^${index + 1}: .*${source}`)),
  );
});

test("a repeated case counts once, whatever its ids, and a contradiction is a problem", async () => {
  const cases = await read(
    jsonLines(
      { prompt: "Hi", expect: null },
      { messages: [user], expect: null },
      { messages: [user, ...called("x")], expect: null },
      { messages: [user, ...called("y")], expect: null },
    ),
  );
  expect(cases.map(({ line, repeatedAt }) => [line, repeatedAt])).toEqual([
    [1, [2]],
    [3, [4]],
  ]);
  const both = jsonLines({ prompt: "Hi", expect: null }, { prompt: "Hi", expect: { name: "a" } });
  expect(await problemsOf(both)).toEqual([expect.stringMatching(/^2: Line 1 asks the same/)]);
});

test("an empty file, a missing one and one past the limit are refused", async () => {
  await expect(read("\n")).rejects.toThrow("no cases");
  await expect(readCases(folder.path("none"))).rejects.toThrow("no such file");
  await expect(read(JSON.stringify(Array(100_001).fill(0)))).rejects.toThrow("100,000 cases");
});
