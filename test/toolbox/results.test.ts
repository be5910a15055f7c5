import { beforeAll, describe, expect, test, vi } from "vitest";
import { withContent } from "../../runtime/index.js";
import { Scratch } from "../support/scratch.js";

let createToolbox;

beforeAll(async () => {
  const project = new Scratch()
    .tool("free", "versions: { 1: { input: Type.Object({}) } }")
    .tool(
      "typed",
      "versions: { 1: { input: Type.Object({}), output: Type.Object({ value: Type.Unknown() }) } }",
    );
  await project.must("gen");
  ({ createToolbox } = await project.load());
});

const responseCalling = (...names) => ({
  stop_reason: "tool_use",
  content: names.map((name, at) => ({ type: "tool_use", id: `${at}`, name, input: {} })),
});

/** What dispatch gives with and without an output, and what `respond` says of those and another tool. */
async function answersTo(result, limits?) {
  const handler = () => result;
  const causes = [];
  const onEvent = ({ cause }) => causes.push(cause);
  const toolbox = createToolbox({ handlers: { free: handler, typed: handler }, limits, onEvent });
  const names = ["free_v1", "typed_v1"];
  const dispatched = await Promise.all(names.map((name) => toolbox.dispatch({ name })));
  const run = await toolbox.start({ format: "anthropic" });
  const [{ content }] = await run.respond(responseCalling(...names, "other"), {
    otherTools: handler,
  });
  const errors = [
    ...dispatched.map(({ error }) => error),
    ...content.map((block) => /result_invalid/.exec(JSON.stringify(block))?.[0]),
  ];
  return { dispatched, errors, causes: causes.filter(Boolean) };
}

const [ALL_REFUSED, NONE_REFUSED] = [Array(5).fill("result_invalid"), Array(5).fill(undefined)];

class Money {
  #cents = 5;
  get cents() {
    return this.#cents;
  }
}

class Row {
  id = 1;
  save() {}
}

class NoFilters {}

test.each([
  ["Map", new Map([["a", 1]])],
  ["Set", new Set([1])],
  ["Error", Object.assign(new Error("lost"), { code: "E1" })],
  ["RegExp", /a/],
  ["Promise", Promise.resolve(1)],
  ["ArrayBuffer", new ArrayBuffer(1)],
  ["Headers", new Headers({ a: "1" })],
  ["Money", new Money()],
  ["Map", { toJSON: () => new Map([["a", 1]]) }],
  ["BigInt", 1n],
])("a nested %s is result_invalid, and the cause says where", async (kind, part) => {
  const { errors, causes } = await answersTo({ value: [Object.assign(new Row(), { part })] });
  expect(errors).toEqual(ALL_REFUSED);
  expect(causes[0].message).toMatch(new RegExp(`value\\[0\\]\\.part is .*${kind}`));
});

test.each([
  [new Date(0), "1970-01-01T00:00:00.000Z"],
  [new URL("https://example.com/"), "https://example.com/"],
  [new Row(), { id: 1 }],
  [new NoFilters(), {}],
  [Object.assign(new Map(), { toJSON: () => [] }), []],
  [Buffer.from([1]), { type: "Buffer", data: [1] }],
  [{ gone: undefined, ratio: Number.NaN }, { ratio: null }],
])("what JSON carries is returned (%#)", async (value, sent) => {
  const { dispatched, errors } = await answersTo({ value });
  expect(errors).toEqual(NONE_REFUSED);
  expect(dispatched[0].result.value).toBe(value);
  expect(dispatched[1].result).toStrictEqual({ value: sent });
});

describe("limits", () => {
  const nested = (levels) => ({
    value: Array.from({ length: levels - 1 }).reduce((part) => [part], 1),
  });

  test("a result's size is counted in bytes of JSON", async () => {
    const result = { value: "é".repeat(44) };
    expect((await answersTo(result, { maxResultBytes: 100 })).errors).toEqual(NONE_REFUSED);
    const { errors, dispatched } = await answersTo(result, { maxResultBytes: 99 });
    expect(errors).toEqual(ALL_REFUSED);
    expect(dispatched[0].message).toContain("larger than 99 bytes");
  });

  test("content is held to that size too", async () => {
    const result = withContent({ value: 1 }, [{ type: "text", text: "a".repeat(100) }]);
    expect((await answersTo(result, { maxResultBytes: 100 })).errors).toEqual(ALL_REFUSED);
  });

  test("a result's depth has a limit, which can be raised", async () => {
    expect((await answersTo(nested(256))).errors).toEqual(NONE_REFUSED);
    expect((await answersTo(nested(257), { maxResultDepth: 257 })).errors).toEqual(NONE_REFUSED);
    for (const levels of [257, 20_000]) {
      const { errors, dispatched } = await answersTo(nested(levels));
      expect(errors).toEqual(ALL_REFUSED);
      expect(dispatched[0].message).toContain("more than 256 levels");
    }
  });

  test("a result whose shared parts double at each level is refused before it is read whole", async () => {
    const value = Array.from({ length: 60 }).reduce((part) => [part, part], "a".repeat(1000));
    expect((await answersTo({ value })).errors).toEqual(ALL_REFUSED);
  });

  test.each([
    [undefined, 512],
    [{ maxCalls: 513 }, 513],
  ])("every call of a response is answered, and with limits %j, %i run", async (limits, ran) => {
    const free = vi.fn();
    const toolbox = createToolbox({ handlers: { free, typed: free }, limits });
    const run = await toolbox.start({ format: "anthropic" });
    const [{ content }] = await run.respond(responseCalling(...Array(514).fill("free_v1")));
    expect(free).toHaveBeenCalledTimes(ran);
    expect(content.slice(ran).map((block) => JSON.stringify(block))).toEqual(
      Array(514 - ran).fill(expect.stringContaining(`Only the first ${ran} calls`)),
    );
  });
});
