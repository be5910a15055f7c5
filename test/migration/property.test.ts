// Random histories, generated for real, and runs that are carried through random deploys of them.
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { openToolbox } from "../../dist/runtime/internal.js";
import { Scratch } from "../support/scratch.js";

const SEED = 16;
const FIRST = { field: "amount", unit: 1, speed: 1, extras: [], words: "Pay." };

/** Each kind of step: what it makes of the version before, and what it must declare. */
const STEPS = {
  reword: (_, id) => ({ words: `Pay, as ${id} has it.` }),
  addField: ({ extras }, id) => ({ extras: [...extras, `note_${id}`] }),
  changeDefault: ({ speed }) => ({ speed: speed + 1 }),
  rename: ({ field }, id) => ({
    field: `amount_${id}`,
    declares: `changes: [renamed("${field}", "amount_${id}")],`,
  }),
  convert: ({ field, unit }) => ({
    unit: unit * 10,
    factor: 10,
    declares: `changes: [converted("${field}")],`,
  }),
  declareBreak: ({ unit }) => ({ unit: unit * 2, factor: 2, declares: 'impact: "breaking",' }),
};

const kinds = fc.constantFrom("reword", ...Object.keys(STEPS));
const steps = (length) => fc.array(kinds, { minLength: length, maxLength: length });
const histories = fc.sample(fc.tuple(steps(3), steps(2)), { seed: SEED, numRuns: 10 });

function extend(versions, stepKinds, branch) {
  return stepKinds.reduce((all, kind) => {
    const { declares: _declares, factor: _factor, ...last } = all.at(-1);
    return [...all, { ...last, ...STEPS[kind](last, `${branch}${all.length + 1}`) }];
  }, versions);
}

/** By tool: four versions, and a fork that gives the last two numbers other content. */
const tools = histories.map(([main, fork], index) => {
  const versions = extend([FIRST], main, "a");
  return { name: `t${index}`, main: versions, fork: extend(versions.slice(0, 2), fork, "b") };
});

async function generate(versionsOf) {
  const project = new Scratch({ "toolpin.config.json": '{ "scheme": "suffix" }' });
  for (const tool of tools) {
    const versions = versionsOf(tool).map((version, index) => {
      const { field, unit, speed, extras, words, factor, declares = "" } = version;
      if (factor !== undefined) {
        const adapter = `export const upgrade = (args) => ({ ...args, ${field}: args.${field} * ${factor} });`;
        project.write(`definitions/${tool.name}/adapters/v${index}-to-v${index + 1}.ts`, adapter);
      }
      return `${index + 1}: {
        description: "${words} Scale ${"x".repeat(unit)}.",
        input: Type.Object({
          ${field}: Type.Integer(),
          speed: Type.Optional(Type.Integer({ default: ${speed} })),
          ${extras.map((extra) => `${extra}: Type.Optional(Type.String()),`).join("")}
        }),
        ${declares}
      },`;
    });
    const preamble = 'import { converted } from "toolpin";';
    project.tool(tool.name, `versions: { ${versions.join("\n")} }`, preamble);
  }
  await project.must("gen");
  return { catalog: (await project.load()).catalog, versionsOf };
}

/** The catalog as gen writes it once each tool's first version is pruned. */
function pruned({ catalog, versionsOf }) {
  const entries = catalog.tools.map(({ versions: [first, second, ...rest], ...entry }) => ({
    ...entry,
    tombstones: [{ version: 1, major: 1, hash: first.compiled.hash }],
    versions: [{ ...second, reworded: undefined }, ...rest],
  }));
  return { catalog: { ...catalog, tools: entries }, versionsOf };
}

const deploys = [];
beforeAll(async () => {
  for (const length of [1, 2, 4]) deploys.push(await generate(({ main }) => main.slice(0, length)));
  deploys.push(await generate(({ fork }) => fork));
  deploys.push(pruned(deploys[2]), pruned(deploys[3]));
}, 240_000);

/** Its handlers answer with what they understood: an amount in the first version's unit, and a speed. */
function open({ catalog, versionsOf }, statuses = []) {
  const handlers = tools.map((tool) => {
    const { field, unit } = versionsOf(tool).at(-1);
    return [tool.name, (args) => ({ amount: args[field] / unit, speed: args.speed })];
  });
  const routing = catalog.tools.map(({ name, versions }) => {
    const rows = versions.flatMap(({ version }) =>
      statuses[version - 1] ? [[version, { status: statuses[version - 1] }]] : [],
    );
    return [name, Object.fromEntries(rows)];
  });
  return openToolbox(catalog, {
    handlers: Object.fromEntries(handlers),
    routing: Object.fromEntries(routing),
  });
}

const deploy = fc.nat(5);
const status = fc.constantFrom(undefined, undefined, "rejecting", "retired", "shadow");
const hop = fc.record({
  deploy,
  statuses: fc.array(status, { maxLength: 4 }),
  to: fc.constantFrom(undefined, "newest"),
});
const journey = fc.record({
  tool: fc.constantFrom(...tools),
  start: deploy,
  age: fc.nat(3),
  scheme: fc.constantFrom("stable", "plain", "suffix", "tagged", "major"),
  strict: fc.boolean(),
  speed: fc.constantFrom(undefined, 7),
  // A model may call the tool by its own name and leave out the tag, whatever was listed.
  isSloppy: fc.boolean(),
  withMessages: fc.boolean(),
  hops: fc.array(hop, { minLength: 1, maxLength: 4 }),
});

const callIn = ([{ tool_calls }]) => tool_calls[0].function;

test("a migrated run never gives the handler other arguments than the original meant", async () => {
  const seen = { up: 0, down: 0, withdrawn: 0, returned: 0, ranAfterMove: 0, refused: 0 };
  const property = fc.asyncProperty(journey, async (given) => {
    const { tool, scheme, strict, speed, isSloppy, withMessages } = given;
    const first = deploys[given.start];
    const { versions } = first.catalog.tools.find(({ name }) => name === tool.name);
    const { version } = versions[given.age % versions.length];
    const shown = first.versionsOf(tool)[version - 1];
    const pins = { [tool.name]: version };
    let run = await open(first).start({ format: "openai-chat", scheme, strict, pins });

    const { name, parameters } = run.tools[0].function;
    const tag = parameters.properties.schema_version;
    const args = {
      ...(strict && Object.fromEntries(["speed", ...shown.extras].map((key) => [key, null]))),
      ...(tag && !isSloppy && { schema_version: tag.const ?? tag.enum[0] }),
      [shown.field]: 3 * shown.unit,
      ...(speed && { speed }),
    };
    const call = { name: isSloppy ? tool.name : name, arguments: JSON.stringify(args) };
    const meant = { amount: 3, speed: speed ?? shown.speed };
    const original = await run.dispatch(call);
    fc.pre(original.ok);
    expect(original.result).toEqual(meant);

    const tool_calls = [{ id: "1", type: "function", function: call }];
    let messages = [{ role: "assistant", content: null, tool_calls }];
    let wasWithdrawn = false;
    for (const { deploy: index, statuses, to } of given.hops) {
      const saved = JSON.parse(JSON.stringify(run.checkpoint()));
      const toolbox = open(deploys[index], statuses);
      const migrated = await toolbox.migrate(saved, { to, ...(withMessages && { messages }) });
      const [move] = migrated.moved;
      run = migrated.run;
      messages = migrated.messages ?? messages;
      expect(run.id).toBe(saved.run_id);
      expect((await toolbox.resume(run.checkpoint())).tools).toEqual(run.tools);
      if (move) seen[move.to < move.from ? "down" : "up"] += 1;
      // A call that could not follow its pin has been answered.
      if (messages.length > 1) {
        expect(migrated.left).toHaveLength(1);
        break;
      }

      const answer = await run.dispatch(callIn(messages));
      if (answer.ok) expect(answer.result).toEqual(meant);
      if (migrated.withdrawn.length > 0) {
        // A call that an earlier move left behind is not the pin's, and will never run.
        expect(answer).toMatchObject({ ok: false, ...(withMessages && { retryable: true }) });
        expect(run.checkpoint().pins).toEqual(saved.pins);
        seen.withdrawn += 1;
      } else {
        if (withMessages) expect(answer).toMatchObject({ ok: true });
        if (wasWithdrawn) seen.returned += 1;
        if (move) seen[answer.ok ? "ranAfterMove" : "refused"] += 1;
      }
      wasWithdrawn = migrated.withdrawn.length > 0;
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: 500, endOnFailure: true });
  for (const [outcome, count] of Object.entries(seen))
    expect([outcome, count > 3]).toEqual([outcome, true]);
}, 120_000);
