// A value that a caller sent, or a handler returned, arrives; or a change says what became of it; or
// the call is refused. Whole chains go through gen and a toolbox, against an oracle of this file's own.
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";
import { fieldAt, kindOfKey, randomHistory, randomValue, read } from "./histories.js";

const seed = Number(process.env.TOOLPIN_SEED ?? 1);
const TOOLS = 16;
const CALLS = 45;

function randomSource() {
  const numbers = fc.sample(fc.nat(2 ** 30 - 1), { seed, numRuns: 200_000, unbiased: true });
  let used = 0;
  const next = () => numbers[(used += 1) % numbers.length] / 2 ** 30;
  return {
    chance: (probability) => next() < probability,
    pick: (items) => items[Math.floor(next() * items.length)],
    token: (prefix) => `${prefix}${(used += 1)}`,
  };
}

const random = randomSource();
const histories = Array.from({ length: TOOLS }, () => randomHistory(random));
const project = new Scratch();
let toolbox;
let handler;

beforeAll(async () => {
  histories.forEach(({ source }, index) => project.tool(`t${index}`, source));
  await project.must("gen");
  const { createToolbox } = await project.load();
  const handlers = histories.map((_, index) => [`t${index}`, (args) => handler(args)]);
  toolbox = createToolbox({ handlers: Object.fromEntries(handlers) });
}, 120_000);

const byId = (layout, id) => layout.fields.find((field) => field.id === id);

/** Whether an earlier step took this name away from its holder. */
function isOldName(layouts, { holder, name }) {
  return layouts.slice(0, -1).some((layout) => fieldAt(layout, holder, name));
}

/**
 * What a leaf of a call in `layouts[0]` comes to: `{ place }` in the last layout, or `ignored`, or
 * `refused`, or `dropped` where it is the one value that may pass.
 */
function fateOfArgument(layouts, leaf) {
  let place = leaf;
  let id = fieldAt(layouts[0], leaf.holder, leaf.name)?.id;
  for (const [index, layout] of layouts.slice(1).entries()) {
    if (id === undefined) {
      const field = fieldAt(layout, place.holder, place.name);
      if (field === undefined) continue;
      const wasEntry = kindOfKey(layouts[index], place.holder, place.name) === "entry";
      if (layout.edits[field.id].kind === "renamed") return { refused: true };
      // An entry may become a field only through an adapter that a person answers for.
      if (wasEntry && !layout.isCustom) return { refused: true };
      id = field.id;
    }
    const edit = layout.edits[id];
    if (edit?.kind === "dropped") {
      const returns = layouts.slice(index + 2).some((later) => byId(later, id));
      if (edit.ignore && !returns) return { ignored: true };
      if (leaf.value !== edit.as) return { refused: true };
      if (!returns) return { dropped: true };
    }
    place = { ...place, ...byId(layout, id) };
  }
  return { place };
}

/** Dispatches one call, and gives the outcome with the arguments that the handler got. */
async function send(index, version, args, result) {
  let received;
  handler = (given) => ((received = structuredClone(given)), result);
  const outcome = await toolbox.dispatch({ name: `t${index}_v${version + 1}`, arguments: args });
  return { outcome, received };
}

const count = (whole, value) => JSON.stringify(whole).split(JSON.stringify(value)).length - 1;

test("every argument arrives, or is declared away, or the call is refused", async () => {
  const seen = { served: 0, refused: 0, oldName: 0, ignored: 0, stray: 0 };
  for (const [index, { input, output, source }] of histories.entries()) {
    for (let round = 0; round < CALLS; round += 1) {
      const version = round % input.length;
      const layouts = input.slice(version);
      const [first, top] = [layouts[0], layouts.at(-1)];
      const { value, leaves } = randomValue(random, first, random.pick([0, 0.1]));
      const result = randomValue(random, output.at(-1), 0).value;
      const { outcome, received } = await send(index, version, structuredClone(value), result);
      const about = `${source}\nv${version + 1} ${JSON.stringify({ value, received, outcome })}`;
      const strays = leaves.filter(({ holder, name }) => !fieldAt(first, holder, name));
      const hasOldName = strays.some(
        (leaf) =>
          kindOfKey(first, leaf.holder, leaf.name) === "undeclared" &&
          isOldName(input.slice(0, version + 1), leaf),
      );
      expect(outcome.error === "schema_mismatch", about).toBe(hasOldName);
      const fates = leaves.map((leaf) => ({ leaf, ...fateOfArgument(layouts, leaf) }));
      if (hasOldName) seen.oldName += 1;
      else if (received === undefined) {
        expect(outcome.error, about).toBe("schema_migration_failed");
        const mayBeRefused =
          strays.length > 0 || fates.some(({ refused }) => refused) || hasRefusedDefault(layouts);
        expect(mayBeRefused, about).toBe(true);
        seen.refused += 1;
      } else {
        for (const { leaf, place, refused, ignored } of fates) {
          expect(refused, about).toBeUndefined();
          if (place) expect(read(received, top, place), about).toBe(leaf.value);
          if (leaf.value?.startsWith("value"))
            expect(count(received, leaf.value), about).toBe(place ? 1 : 0);
          if (ignored && outcome.ok) {
            expect(
              outcome.warnings?.map(({ code }) => code),
              about,
            ).toContain("ignored");
            seen.ignored += 1;
          }
        }
        seen.served += 1;
        seen.stray += strays.length;
      }
    }
  }
  for (const [kind, times] of Object.entries(seen)) expect(times, kind).toBeGreaterThan(5);
});

/** Whether a value that the runtime fills in, and the caller need not send, meets a refusing drop. */
function hasRefusedDefault(layouts) {
  return layouts.some((layout, index) =>
    layout.fields.some((field) => {
      const isBackfilled = index > 0 && layout.edits[field.id]?.kind === "backfilled";
      const value = isBackfilled ? "backfill" : field.default;
      return (
        value !== undefined && fateOfArgument(layouts.slice(index), { ...field, value }).refused
      );
    }),
  );
}

test("every part of a result that the caller's version has room for arrives, or the call fails", async () => {
  const seen = { served: 0, failed: 0, returned: 0, stray: 0 };
  for (const [index, { input, output, source }] of histories.entries()) {
    for (let round = 0; round < CALLS; round += 1) {
      const version = round % (input.length - 1);
      const layouts = output.slice(version);
      const [first, top] = [layouts[0], layouts.at(-1)];
      const { value, leaves } = randomValue(random, top, random.pick([0, 0.1]));
      const args = randomValue(random, input[version], 0).value;
      const { outcome, received } = await send(index, version, args, structuredClone(value));
      if (received === undefined) continue;
      const about = `${source}\nv${version + 1} ${JSON.stringify({ value, outcome })}`;
      const strays = leaves.filter(({ holder, name }) => !fieldAt(top, holder, name));
      if (!outcome.ok) {
        expect([outcome.error, strays.length > 0], about).toEqual(["result_invalid", true]);
        seen.failed += 1;
        continue;
      }
      for (const leaf of leaves) {
        const { id, place } = fateOfResult(layouts, leaf);
        if (place) expect(read(outcome.result, first, place), about).toBe(leaf.value);
        if (leaf.value !== null)
          expect(count(outcome.result, leaf.value), about).toBe(place ? 1 : 0);
        if (place && id && layouts.some((layout) => !byId(layout, id))) seen.returned += 1;
      }
      seen.served += 1;
      seen.stray += strays.length;
    }
  }
  for (const [kind, times] of Object.entries(seen)) expect(times, kind).toBeGreaterThan(5);
});

/** Where a leaf of a result in the last layout belongs in `layouts[0]`, if anywhere. */
function fateOfResult(layouts, leaf) {
  // A key that the newest version does not declare is the field that last had its name.
  const id = layouts.map((layout) => fieldAt(layout, leaf.holder, leaf.name)).findLast(Boolean)?.id;
  if (id === undefined) return { place: leaf };
  const field = byId(layouts[0], id);
  return { id, place: field && { ...leaf, ...field } };
}

test("check finds no fault with these adapters", async () => {
  const { stdout } = await project.cli("check", "--allow-drafts", "--json");
  expect(JSON.parse(stdout).problems).toEqual([]);
}, 120_000);
