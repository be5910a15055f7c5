import { expect, test } from "vitest";
import { parseJson } from "../../generator/support/json-file.js";
import { parseDocument, parseEnvelope, parseWithin } from "../../runtime/core/json-text/read.js";
import { DEFAULT_LIMITS } from "../../runtime/core/limits.js";
import { readOverrides } from "../../runtime/store/records.js";

const parseArguments = (text) => parseWithin(text, DEFAULT_LIMITS);

test.each([
  ['{"a":1,"a":2}', "a"],
  ['[0,{"b":{"a":[1],"\\u0061":[2]}}]', "[1].b.a"],
  ['{"a\\\\":1,"a\\\\":2}', "a\\"],
  ['{"a\\"":1,"a\\"":2}', 'a"'],
  ['{"a\\\\" :1,"a\\\\" :2}', "a\\"],
  ['{"text":"{\\"a\\":1}","a":1,"a":2}', "a"],
])("every reader names the repeated key of %s", (text, path) => {
  for (const read of [parseArguments, parseDocument, parseEnvelope])
    expect(() => read(text)).toThrow(`"${path}" is given twice, with different values.`);
});

test("a key that is repeated with the same value loses nothing", () => {
  for (const read of [parseArguments, parseDocument, parseEnvelope])
    expect(read('{"a": [1], "a":[1] }')).toEqual({ a: [1] });
});

test("no reader gives a rounded number", () => {
  const text = '{"s":"9007199254740993","ids":[1,-9007199254740993,9007199254740995]}';
  for (const read of [parseArguments, parseDocument])
    expect(() => read(text)).toThrow('"ids[1]" is a number too large to be held exactly.');
  expect(parseEnvelope(text)).toEqual({ s: "9007199254740993", ids: [1, Infinity, Infinity] });
});

test("a document holds whatever JSON.stringify wrote", () => {
  const value = [2 ** 63, -(2 ** 64), 1.2345678e20, Number.MAX_VALUE];
  expect(parseDocument(JSON.stringify(value))).toEqual(value);
});

test("a document is checked at any depth", () => {
  const nested = (text) => "[".repeat(20_000) + text + "]".repeat(20_000);
  expect(parseEnvelope(nested("1"))).toHaveLength(1);
  expect(() => parseEnvelope(nested('{"a":1,"a":2}'))).toThrow("is given twice");
});

test("a file's problem has the line of the second value", () => {
  const text = '{\r\n  "t": { "1": { "killed": "permanent" } },\r\n  "t": {}\r\n}';
  const problem = expect.objectContaining({ code: "invalid-json", line: 3, column: 8 });
  expect(() => parseJson(text, "routing.json")).toThrow(
    expect.objectContaining({ problems: [problem] }),
  );
});

test("a stored routing table that repeats a tool is damaged, and does not lose the first row", () => {
  const text = '{"table":{"t":{"1":{"killed":"permanent"}},"t":{}},"history":[]}';
  expect(() => readOverrides({ revision: 1, text })).toThrow("damaged routing table");
});
