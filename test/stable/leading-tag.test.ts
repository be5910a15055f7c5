// A tag at the start of a call's text is cut from the text. That must change no verdict.
import { describe, expect, test } from "vitest";
import { generate, integer, open, serve, text, version } from "./project.js";

const renamedIn = (more) => ({
  versions: [
    version(open({ q: text, ...more })),
    version(open({ query: text, ...more }), 'renamed("q", "query")'),
  ],
});
const tools = { find: renamedIn({}), own: renamedIn({ "schema_version?": integer }) };
const project = await generate({ scheme: "stable" }, tools);
const { toolbox, got } = serve(await project.load(), { limits: { maxBytes: 100 } });
const run = await toolbox.start();

describe.each([
  ["in a run", run],
  ["with no run", toolbox],
])("%s", (_, via) => {
  const query = { query: "a" };
  test.each([
    ['{"schema_version":2,"query":"a"}', query],
    ['{\n  "schema_version": 2,\n  "query": "a"\n}', query],
    ['{"schema_version":2,"query":"a","schema_version":2}', query],
    ['{"schema_version":2,"query":"a","toolpin_version":2}', query],
    ['{"schema_version":2,"query":"a","schema_version":1}', "invalid_json"],
    ['{"schema_version":2,"query":"a","schema\\u005fversion":null}', "invalid_json"],
    ['{"schema_version":2,"query":"a","toolpin_version":1}', "unknown_schema_version"],
    ['{"schema_version":2,"query":"a","query":"b"}', "invalid_json"],
    ['{"schema_version":2,}', "invalid_json"],
    ['{"schema_version":02,"query":"a"}', "invalid_json"],
    ['{"schema_version":2,"query":"a', "arguments_truncated"],
    ['{"schema_version":2,"query":7}', "schema_mismatch"],
    ['{"schema_version":20,"query":"a"}', "unknown_schema_version"],
    [`{"schema_version":2,"query":"${"a".repeat(80)}"}`, "arguments_too_large"],
  ])("%j", async (sent, expected) => {
    const outcome = await got("find", sent, { via });
    expect(outcome.error ?? outcome).toEqual(expected);
    // After a space, the tag is found in the parsed arguments.
    expect(outcome).toEqual(await got("find", ` ${sent}`, { via }));
  });
});

test("a tool's own schema_version is no tag, even where it comes first", async () => {
  expect(await got("own", '{"schema_version":2,"q":"a"}')).toEqual({
    schema_version: 2,
    query: "a",
  });
});
