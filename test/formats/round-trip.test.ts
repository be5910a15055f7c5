import fc from "fast-check";
import { expect, test } from "vitest";
import { findUnsupported, renderTools } from "../../runtime/providers/index.js";
import { fits } from "../../runtime/schema/faults.js";
import { expectClaudeStrict, expectOpenAiStrict } from "./strict-oracle.js";
import { object, schemaIn, text, textOrNull, tool, whole } from "./support.js";

/** A schema, a value that the model means, and what it must send for that under OpenAI's rules. */
type Case = { schema: object; meant: unknown; sent: unknown };

const plain = (schema, value): Case => ({
  schema,
  meant: value,
  sent: value,
});

function objectCase(members: Record<string, { of: Case; presence: string }>): Case {
  const entries = Object.entries(members);
  const absent = ({ presence }) => presence === "absent";
  const spelt = ({ of, presence }) =>
    presence === "given" && of.meant === null ? { set_to_null: true } : of.sent;
  const collect = (from, pick) => Object.fromEntries(from.map(([name, one]) => [name, pick(one)]));
  return {
    schema: object(
      collect(entries, ({ of }) => of.schema),
      entries.filter(([, { presence }]) => presence === "required").map(([name]) => name),
    ),
    meant: collect(
      entries.filter(([, one]) => !absent(one)),
      ({ of }) => of.meant,
    ),
    sent: collect(entries, (one) => (absent(one) ? null : spelt(one))),
  };
}

const { record } = fc.letrec<{ record: Case; value: Case }>((tie) => ({
  record: fc
    .dictionary(
      fc.constantFrom("a", "b"),
      fc.record({ of: tie("value"), presence: fc.constantFrom("required", "given", "absent") }),
      { minKeys: 1 },
    )
    .map(objectCase),
  value: fc.oneof(
    { maxDepth: 3, depthIdentifier: "value" },
    fc.constantFrom(
      plain(text, "x"),
      plain(whole, 1),
      plain({ const: "p" }, "p"),
      plain({ const: "q" }, "q"),
      plain(textOrNull, null),
      plain({ type: "null" }, null),
      { schema: { $ref: "#/$defs/Link" }, meant: { next: {} }, sent: { next: { next: null } } },
    ),
    tie("record"),
    tie("value").map(({ schema, meant, sent }) => ({
      schema: { type: "array", items: schema },
      meant: [meant],
      sent: [sent],
    })),
    fc
      .tuple(tie("record"), fc.oneof(tie("record"), tie("value")), fc.boolean())
      .map(([one, other, first]) => ({
        ...(first ? one : other),
        schema: { anyOf: [one.schema, other.schema] },
      })),
  ),
}));

const rooted = (schema) =>
  tool({ ...schema, $defs: { Link: object({ next: { $ref: "#/$defs/Link" } }) } });
const cases = fc.sample(record, { seed: 5, numRuns: 600 });

test("under OpenAI's strict mode a call is read as it was meant, or the schema is refused", () => {
  const drawn = cases.filter(
    ({ schema }) => findUnsupported("openai-chat", [rooted(schema)], { strict: true }).length === 0,
  );
  expect(drawn.length).toBeGreaterThan(cases.length / 2);
  for (const { schema, meant, sent } of drawn) {
    const { tools, undo } = renderTools("openai-chat", [rooted(schema)], { strict: true });
    const strict = schemaIn(tools[0]);
    expectOpenAiStrict(strict);
    expect(fits(strict, sent, strict), JSON.stringify({ schema, sent })).toBe(true);
    expect(undo.get("stock_v1")?.(sent) ?? sent, JSON.stringify(schema)).toEqual(meant);
  }
});

test("under Claude's strict mode the same calls need no change", () => {
  const drawn = cases.filter(
    ({ schema }) => findUnsupported("anthropic", [rooted(schema)], { strict: true }).length === 0,
  );
  expect(drawn.length).toBeGreaterThan(100);
  for (const { schema, meant } of drawn) {
    const { tools, undo } = renderTools("anthropic", [rooted(schema)], { strict: true });
    const strict = schemaIn(tools[0]);
    expectClaudeStrict(strict);
    expect(fits(strict, meant, strict)).toBe(true);
    expect(undo.size).toBe(0);
  }
});
