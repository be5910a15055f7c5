import fc from "fast-check";
import { expect, test } from "vitest";
import { compileValidator } from "../../generator/support/ajv.js";
import { formatCode } from "../../generator/support/templates.js";
import { canonicalJson } from "../../runtime/core/json.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { isRefusal } from "../../runtime/core/signals.js";
import { editOf, Refused, Unknowable } from "./edits.js";
import { build, deepFreeze } from "./harness.js";

const seed = Number(process.env.TOOLPIN_SEED ?? 1);

async function drawn(numRuns, options) {
  const edits = fc.sample(
    fc.gen().map((gen) => editOf((arbitrary) => gen(() => arbitrary), options)),
    { seed, numRuns, unbiased: true },
  );
  const { side } = options;
  const steps = await build(
    edits.map(({ older, newer, changes }) => [{ [side]: older }, { [side]: newer, changes }]),
  );
  // Plain adapters are laid out without Prettier.
  for (const { code } of steps) expect(code).toBe(await formatCode(code));
  return edits.map((edit, index) => {
    const step = steps[index];
    const about = `${JSON.stringify([edit.older, edit.newer, edit.changes])}\n${step.code}`;
    expect(step.problems, about).toEqual([]);
    expect(step.errors, about).toEqual(step.todoErrors);
    const samples = fc
      .sample(edit.values, { seed, numRuns: 15 })
      .map((value) => deepFreeze(JSON.parse(JSON.stringify(value))));
    return { ...edit, ...step, about, samples };
  });
}

function outcome(convert, value) {
  try {
    return convert(value);
  } catch (thrown) {
    if (thrown instanceof Refused || isRefusal(thrown)) return "refused";
    if (thrown instanceof Unknowable) return "unknowable";
    throw thrown;
  }
}

/** Unlike JSON text, this shows a key that holds `undefined`. */
const spelled = (value) =>
  canonicalJson(
    JSON.parse(JSON.stringify(value, (_, part) => (part === undefined ? "UNDEFINED" : part))),
  );

const leaves = (value) =>
  typeof value === "object" && value !== null ? Object.values(value).flatMap(leaves) : [value];

test("declared edits give a whole upgrade that does exactly what they say", async () => {
  for (const { adapter, upgrade, up, newer, samples, about } of await drawn(40, {
    side: "input",
  })) {
    expect(adapter.todos, about).toEqual([]);
    const accepts = compileValidator(modernise(newer));
    for (const value of samples) {
      const upgraded = outcome(upgrade, value);
      expect(spelled(upgraded), about).toBe(spelled(outcome(up, value)));
      expect(upgraded === "refused" || accepts(upgraded), about).toBe(true);
    }
  }
}, 120_000);

test("with undeclared edits too, a whole upgrade is valid and loses nothing, or refuses", async () => {
  const steps = await drawn(60, { side: "input", wild: true });
  const whole = steps.filter(({ adapter }) => adapter.todos.length === 0);
  expect(whole.length).toBeGreaterThan(5);
  expect(steps.length - whole.length).toBeGreaterThan(5);
  for (const { adapter, upgrade, newer, samples, about } of whole) {
    const accepts = compileValidator(modernise(newer));
    for (const value of samples) {
      const upgraded = outcome(upgrade, value);
      if (upgraded === "refused") continue;
      expect(accepts(upgraded), about).toBe(true);
      if (adapter.ignores.length > 0) continue;
      expect(leaves(upgraded).length, about).toBeGreaterThanOrEqual(leaves(value).length);
    }
  }
}, 120_000);

test("a downgrade undoes the declared edits of a result", async () => {
  for (const { adapter, downgrade = (result) => result, up, samples, about } of await drawn(40, {
    side: "output",
  })) {
    expect(adapter.todos, about).toEqual([]);
    for (const value of samples)
      expect(spelled(downgrade(deepFreeze(up(value)))), about).toBe(spelled(value));
  }
}, 120_000);
