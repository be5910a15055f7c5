import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Failed, readArguments } from "../../runtime/call/index.js";
import { failureOf, versionOf } from "./support.js";

const errorOf = (raw, limits?) => {
  const read = readArguments(raw, limits);
  return read instanceof Failed ? read.failure.error : "none";
};
const nested = (levels) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`;

test.each(["", " \r\n", undefined, null, "null", "{}"])("%j means no arguments", (raw) => {
  expect(readArguments(raw)).toEqual({});
});

describe("a repeated key", () => {
  test.each([
    ['{"to":"a@example.com","to":"b@example.com"}', "to"],
    ['{"to" : 1,\n"t\\u006f"\t: 2}', "to"],
    ['{"lines":[{},[1,2],{"sku":"A","qty":1,"sku":"B"}]}', "lines[2].sku"],
    ['{"a":{"b":1},"c":"}\\\\","a":{"b":2}}', "a"],
    ['{"__proto__":1,"__proto__":2}', "__proto__"],
    ['{"a":1e300,"b":1,"b":2}', "b"],
  ])("%s is refused at %s", (text, path) => {
    expect(readArguments(text).failure).toMatchObject({
      error: "invalid_json",
      details: [{ path, message: `"${path}" is given twice, with different values.` }],
    });
  });

  test.each([
    '{"a": [1], "a":[1] }',
    '{"a":{"a":1},"b":[{"a":2},{"a":3}]}',
    '{"a":"{\\"b\\":1,\\"b\\":2}","c":"x : y"}',
  ])("%s has one reading", (text) => expect(readArguments(text)).toEqual(JSON.parse(text)));

  test("is found among any other fields, and never where there is none", () => {
    const key = fc.string({ unit: fc.constantFrom(...'a"\\:,{}[] '.split("")), maxLength: 3 });
    const value = fc.oneof(key, fc.nat(), fc.array(key), fc.dictionary(key, key));
    fc.assert(
      fc.property(fc.array(fc.tuple(key, value)), fc.constantFrom(":", " : "), (fields, colon) => {
        const written = fields.map((field) => field.map((part) => JSON.stringify(part)));
        const last = new Map(written);
        const isAmbiguous = written.some(([name, text]) => last.get(name) !== text);
        const text = `{${written.map((field) => field.join(colon)).join()}}`;
        expect(errorOf(text), text).toBe(isAmbiguous ? "invalid_json" : "none");
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test("is found when it is as short as can be, beside values written as short as can be", () => {
    const literals = ["1e9", "1e15", "12e3", "1e2", "-1e3", "1e-7", "0.5", "-0", "999", "1001"];
    const shortest = fc.oneof(
      fc.constantFrom(...literals),
      fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.stringify(value)),
    );
    fc.assert(
      fc.property(fc.array(shortest, { maxLength: 3 }), (items) => {
        expect(errorOf(`{"":0,"":[${items.join()}]}`)).toBe("invalid_json");
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test("gets a small error however deep it lies in a value that parsing dropped", () => {
    const text = `{"a":${"[".repeat(100_000)}{"b":1,"b":2}${"]".repeat(100_000)},"a":1}`;
    expect(JSON.stringify(readArguments(text).failure).length).toBeLessThan(1000);
  });
});

describe("text that does not parse", () => {
  test("every proper prefix of an object is truncated", () => {
    const objects = fc.dictionary(fc.string({ unit: "binary" }), fc.jsonValue({ maxDepth: 2 }), {
      maxKeys: 3,
    });
    fc.assert(
      fc.property(objects, fc.constantFrom(0, 2), (value, indent) => {
        const text = JSON.stringify(value, null, indent);
        for (let end = 1; end < text.length; end += 1) {
          expect(errorOf(text.slice(0, end)), text.slice(0, end)).toBe("arguments_truncated");
        }
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  test.each([
    '{"sku":"A1","label":"Do not sh',
    '{"sku":"A1","lines":[{"qty":',
    '{"a":"\\u00',
    '{"a":"x\\',
    '{"a":1e',
    '{"a":-',
    '{"a":fal',
    '{"a":"x\n',
  ])("%j is truncated", (text) => expect(errorOf(text)).toBe("arguments_truncated"));

  test.each([
    "{'a':1}",
    '{"a":1,}',
    '{"a":1}}',
    '{"a":1}{"a":',
    '{"a" 1',
    '{"a":[1}',
    "{a",
    "hello",
    '{"a":NaN',
  ])("%j is invalid", (text) => expect(errorOf(text)).toBe("invalid_json"));
});

describe("limits", () => {
  test("depth is counted alike in text and values", () => {
    for (const form of [String, JSON.parse]) {
      expect(errorOf(form(nested(64)))).toBe("none");
      expect(errorOf(form(nested(65)))).toBe("arguments_too_large");
      expect(errorOf(form(nested(100_000)))).toBe("arguments_too_large");
    }
  });

  test.each(["abc", "é€😀", '\u0001"\n'])("size is UTF-8 bytes of JSON: %j", (text) => {
    const value = { a: text.repeat(9), b: [1.2345678912345e-100, null] };
    const bytes = Buffer.byteLength(JSON.stringify(value));
    for (const raw of [value, JSON.stringify(value)]) {
      expect(errorOf(raw, { maxBytes: bytes, maxDepth: 2 })).toBe("none");
      expect(errorOf(raw, { maxBytes: bytes - 1, maxDepth: 2 })).toBe("arguments_too_large");
    }
  });

  test("a small value that would expand without bound is refused", () => {
    let shared = [];
    for (let level = 0; level < 60; level += 1) shared = [shared, shared];
    expect(errorOf({ shared })).toBe("arguments_too_large");
  });

  test("a depth limit beyond the stack still gives a refusal", () => {
    const version = versionOf({ type: "object", properties: { a: { $ref: "#" } } });
    const limits = { maxBytes: 1e7, maxDepth: 1e6 };
    expect(failureOf(version, nested(200_000), { limits }).error).toBe("arguments_too_large");
  });
});

describe("numbers", () => {
  test.each([
    "9007199254740993",
    "-9007199254740993",
    "9007199254740993.0",
    "1152921504606846976",
    "1e400",
  ])("%s is refused by name", (literal) => {
    expect(readArguments(`{"note":"1e400","ids":[1,${literal}]}`).failure).toMatchObject({
      error: "invalid_json",
      details: [{ path: "ids[1]" }],
    });
  });

  test.each(["9007199254740991", "9007199254740992", "6.02e23", "100000000000000000000", "0.1"])(
    "%s is kept",
    (literal) => {
      const text = `{"id":"9007199254740993","n":${literal}}`;
      expect(readArguments(text)).toEqual(JSON.parse(text));
    },
  );

  test("in a value, an integer that a parser may have rounded is refused", () => {
    expect(errorOf(JSON.parse('{"id":9007199254740993}'))).toBe("invalid_json");
    expect(errorOf(JSON.parse('{"wei":1234567890123456789012}'))).toBe("invalid_json");
    expect(errorOf({ wei: 1e18, atoms: 6.02214076e23 })).toBe("none");
  });
});

describe("values", () => {
  const cyclic = { list: [] };
  cyclic.list.push(cyclic);

  test.each([
    1n,
    NaN,
    Infinity,
    new Date(0),
    new Map(),
    new Uint8Array(1),
    () => 1,
    Symbol("s"),
    [undefined],
    cyclic,
  ])("what JSON lacks is refused (%#)", (field) => {
    const { failure } = readArguments({ field });
    expect(failure.error).toBe("invalid_json");
    expect(failure.details[0].path).toMatch(/^field/);
  });

  test("a getter's exception goes to the cause only", () => {
    const cause = new Error("secret");
    const read = readArguments({
      get a() {
        throw cause;
      },
    });
    expect(read.cause).toBe(cause);
    expect(JSON.stringify(read.failure)).not.toContain("secret");
  });

  test("the copy shares nothing, and has no undefined fields", () => {
    const value = { a: { b: [1], c: undefined } };
    const copy = readArguments(value);
    expect(copy).toStrictEqual({ a: { b: [1] } });
    copy.a.b.push(2);
    expect(value.a.b).toEqual([1]);
  });

  test("__proto__ is a field, and objects of other realms are plain", () => {
    const text = '{"__proto__":{"x":1},"constructor":2}';
    expect(JSON.stringify(readArguments(JSON.parse(text)))).toBe(text);
    expect(readArguments(runInNewContext("({ a: [{}] })"))).toEqual({ a: [{}] });
  });
});
