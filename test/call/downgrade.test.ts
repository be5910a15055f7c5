import { expect, test } from "vitest";
import { refuse } from "../../runtime/core/signals.js";
import { chain, closed, integer, resultOf, string } from "./support.js";

const input = closed({});
const same = (args) => args;
const sizes = (downgrade) =>
  chain(
    { input, output: closed({ bytes: integer }, ["bytes"]), upgrade: same, downgrade },
    { input, output: closed({ bytes: integer, sharedBytes: integer }, ["bytes"]) },
  )[0];

test("an older caller gets the result that its version promised", () => {
  const v1 = sizes(({ bytes }) => ({ bytes, sharedBytes: undefined }));
  expect(resultOf(v1, {}, () => ({ bytes: 1, sharedBytes: 2 }))).toStrictEqual({ bytes: 1 });
});

test("each downgrade gets its own version's arguments, whatever the handler does to them", () => {
  const echo = (result, args) => [...result, args];
  const [v1] = chain(
    { input: closed({ a: true }), upgrade: ({ a }) => ({ b: a }), downgrade: echo },
    { input: closed({ b: true }), upgrade: same },
    { input: closed({ b: true, n: { default: 1 } }), upgrade: same, downgrade: echo },
    { input: closed({ b: true, n: true }) },
  );
  const result = resultOf(v1, { a: [1] }, (args) => args.b.splice(0));
  expect(result).toEqual([1, { b: [1], n: 1 }, { a: [1] }]);
});

test("a result is checked as the JSON that will be sent, and left alone with no output", () => {
  const result = { at: new Date(0), gone: undefined, list: [undefined] };
  const [checked] = chain({
    input,
    output: closed({ at: string, list: { items: { type: "null" } } }),
  });
  expect(resultOf(checked, {}, () => result)).toStrictEqual({
    at: "1970-01-01T00:00:00.000Z",
    list: [null],
  });
  expect(resultOf(chain({ input })[0], {}, () => result)).toBe(result);
});

const cyclic = { bytes: 1 };
cyclic.self = cyclic;

test.each([
  ["a wrong type", same, { bytes: "secret" }, false],
  ["NaN", same, { bytes: NaN }, false],
  ["a BigInt", same, { bytes: 1n }, false],
  ["a cycle", same, cyclic, false],
  ["nothing", same, undefined, false],
  ["a downgrade's wrong shape", same, { bytes: 1, sharedBytes: 2 }, true],
  ["a downgrade's exception", () => JSON.parse("secret"), { bytes: 1 }, true],
  ["a downgrade's promise", () => Promise.reject(new Error("secret")), { bytes: 1 }, true],
  ["a downgrade's refusal", () => refuse("Too big for v1."), { bytes: 1 }, true],
])("%s says that the tool ran, and invites no retry", (_, downgrade, result, blamesStep) => {
  const { failure, cause, failedStep, steps } = resultOf(sizes(downgrade), {}, () => result);
  expect(failure).toMatchObject({
    error: "result_invalid",
    retryable: false,
    schema_version: 1,
    message: expect.stringContaining("did run"),
    hint: expect.stringContaining("Do not repeat"),
  });
  expect(JSON.stringify(failure)).not.toContain("secret");
  expect(cause).toBeInstanceOf(Error);
  expect(failedStep).toEqual(blamesStep ? steps[0] : undefined);
});

test("the caller's version is checked even where no step has a downgrade", () => {
  expect(resultOf(sizes(undefined), {}, () => ({ bytes: 1, sharedBytes: 2 })).paths).toEqual([
    ["sharedBytes"],
  ]);
});
