// No call drawn from one major's list is served with another's meaning, even with its tag left out.
// Random histories go through gen, and this file works out by itself what each call means.
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { openToolbox } from "../../dist/runtime/internal.js";
import { fields, generate, integer, serve, version } from "./project.js";

const seed = Number(process.env.TOOLPIN_SEED ?? 1);
const numbers = fc.sample(fc.nat(2 ** 30 - 1), { seed, numRuns: 50_000, unbiased: true });
let used = 0;
const pick = (items) => items[numbers[(used += 1) % numbers.length] % items.length];

// A version is a list of fields, whose places never change. A number means itself times `scale`,
// and a word means its place in `words`.
const first = () => [
  { name: "a", scale: 1e9, isOptional: pick([true, false]) },
  { name: "b", scale: 1e9, isOptional: true, usual: 3 },
  { name: "c", scale: 1, isOptional: true },
  { name: "d", scale: 1, isOptional: true },
  { name: "mode", words: ["x", "y"], isOptional: pick([true, false]) },
];

const STEPS = {
  reword() {},
  add: (layout, n) => void layout.push({ name: `new${n}`, scale: 1, isOptional: true }),
  rename(layout, n) {
    const field = pick(layout);
    const changes = `renamed("${field.name}", "renamed${n}")`;
    field.name = `renamed${n}`;
    return { changes };
  },
  convert([field]) {
    const { name } = field;
    field.scale /= 10;
    const adapter = `export const upgrade = (args) => args.${name} === undefined ? args : { ...args, ${name}: args.${name} * 10 };`;
    return { changes: `converted("${name}")`, adapter };
  },
  changeDefault([, field]) {
    field.usual += 1;
  },
  swapFields([, , one, other]) {
    [one.name, other.name] = [other.name, one.name];
    const changes = `renamed("${one.name}", "${other.name}"), renamed("${other.name}", "${one.name}")`;
    return { changes };
  },
  swapValues([, , , , field]) {
    field.words.reverse();
    return { changes: `renamedValues("${field.name}", { x: "y", y: "x" })` };
  },
};

function schemaOf(layout, isOpen) {
  const named = layout.map(({ name, isOptional, words, usual }) => [
    isOptional ? `${name}?` : name,
    words ? { type: "string", enum: ["x", "y"] } : { ...integer, default: usual },
  ]);
  const byName = named.toSorted(([a], [b]) => (a < b ? -1 : 1));
  return fields(Object.fromEntries(byName), { additionalProperties: isOpen });
}

/** The first steps go through every kind in turn, on closed objects and on open ones. */
const histories = Array.from({ length: 14 }, (_, index) => {
  const kinds = Object.keys(STEPS);
  const layouts = [first()];
  const steps = [kinds[index % kinds.length], pick(kinds), pick(kinds)].map((kind, n) => {
    layouts.push(structuredClone(layouts.at(-1)));
    return STEPS[kind](layouts.at(-1), n) ?? {};
  });
  return { name: `t${index}`, layouts, steps, isOpen: index >= kinds.length };
});

function definitionOf({ layouts, steps, isOpen }) {
  return {
    versions: layouts.map((layout, n) =>
      version(schemaOf(layout, isOpen), steps[n - 1]?.changes, `description: "Wording ${n}."`),
    ),
    adapters: Object.fromEntries(
      steps.flatMap(({ adapter }, n) => (adapter ? [[n + 2, adapter]] : [])),
    ),
  };
}

/** What the newest version's handler must get for `args` in `layout`. */
function meaningOf(args, layout, newest) {
  const entries = layout.flatMap(({ name, usual, words, scale }, place) => {
    const [value, to] = [args[name] ?? usual, newest[place]];
    if (value === undefined) return [];
    return [[to.name, words ? to.words[words.indexOf(value)] : (value * scale) / to.scale]];
  });
  return Object.fromEntries(entries);
}

function drawFrom({ properties, required }) {
  const sent = Object.entries(properties).filter(
    ([name]) => required.includes(name) || pick([true, false]),
  );
  return Object.fromEntries(sent.map(([name, field]) => [name, pick(field.enum ?? [0, 1, 2, 7])]));
}

const ROWS = [
  ...Array.from({ length: 5 }, () => ({})),
  { killed: "temporary" },
  { killed: "permanent" },
  ...["active", "shadow", "retired", "rejecting"].map((status) => ({ status })),
];

// The project is not a stable one, so gen has let every ambiguous step through.
let catalog;
beforeAll(async () => {
  const tools = Object.fromEntries(histories.map((each) => [each.name, definitionOf(each)]));
  ({ catalog } = await (await generate({ scheme: "suffix" }, tools)).load());
}, 120_000);

async function explore(tried) {
  const scheme = "stable";
  const { toolbox, got } = serve({
    catalog: tried,
    createToolbox: (options) => openToolbox(tried, options),
  });
  const seen = { servedWithTag: 0, servedWithout: 0, refusedForTag: 0, refusedInOtherRun: 0 };
  const misread = [];
  for (const { name, layouts } of histories) {
    toolbox.setRouting({});
    const runs = await Promise.all(
      layouts.map((_, n) => toolbox.start({ scheme, pins: { [name]: n + 1 } })),
    );
    for (let round = 0; round < 120; round += 1) {
      const isRouted = round >= 40;
      const rows = Object.fromEntries(layouts.map((_, n) => [n + 1, pick(ROWS)]));
      if (isRouted) toolbox.setRouting({ [name]: rows });
      const own = pick(runs);
      const drawn = drawFrom(own.tools[0].inputSchema);
      const { schema_version: tag, ...untagged } = drawn;
      const meant = meaningOf(untagged, layouts[own.pins[name] - 1], layouts.at(-1));
      const other = pick(runs);
      // A run on the untagged major takes any untagged call for its own, since it showed no other.
      const isTaggedRun = "schema_version" in other.tools[0].inputSchema.properties;
      const ways = [
        [drawn, toolbox],
        [drawn, own],
        [drawn, other],
        [untagged, toolbox],
        [untagged, own],
        ...(isTaggedRun ? [[untagged, other]] : []),
      ];
      for (const [args, via] of ways) {
        const outcome = await got(name, args, { via, scheme });
        const isWhole = args === drawn && (via === own || (via === toolbox && tag !== undefined));
        if (outcome.ok === false) {
          if (isWhole && !isRouted) misread.push({ name, args, refused: outcome });
          if (outcome.error === "missing_schema_version") seen.refusedForTag += 1;
          if (via === other) seen.refusedInOtherRun += 1;
        } else {
          if (!sameFields(outcome, meant)) misread.push({ name, args, meant, outcome, rows });
          if (tag !== undefined) seen[args === drawn ? "servedWithTag" : "servedWithout"] += 1;
        }
      }
    }
  }
  return { seen, misread };
}

const sameFields = (a, b) => Object.keys({ ...a, ...b }).every((key) => a[key] === b[key]);

test("no call is served with another major's meaning", async () => {
  const { seen, misread } = await explore(catalog);
  expect(misread.slice(0, 3)).toEqual([]);
  for (const [kind, times] of Object.entries(seen)) expect(times, kind).toBeGreaterThan(30);
}, 120_000);

test('the same search finds each kind of misreading once every step says "older"', async () => {
  const tools = catalog.tools.map((tool) => ({
    ...tool,
    versions: tool.versions.map((each) => ({ ...each, untagged: "older" })),
  }));
  const { misread } = await explore({ ...catalog, tools });
  // These histories begin with a conversion, a changed default, swapped fields and swapped values.
  const kinds = ["t3", "t4", "t5", "t6", "t10", "t11", "t12", "t13"];
  expect(misread.map(({ name }) => name)).toEqual(expect.arrayContaining(kinds));
}, 120_000);
