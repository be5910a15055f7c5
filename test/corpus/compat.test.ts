import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { compareContracts } from "../../generator/analysis/diff/compare.js";
import { isSubset } from "../../generator/analysis/prove.js";
import { whole } from "../../generator/analysis/prover/prepare.js";
import { sampleValues } from "../../generator/analysis/samples/index.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { isTrueWitness, plainAjv, whyBroken } from "../compat/oracle.js";
import { corpusPath, historyFiles, servers, toolsIn } from "./corpus.js";

const versions = servers().flatMap((server) =>
  historyFiles(server).flatMap((file) =>
    toolsIn(file).map(({ name, description, inputSchema, outputSchema }) => ({
      tool: `${server}/${name}`,
      file: basename(file),
      contract: { description, input: inputSchema, output: outputSchema },
    })),
  ),
);
const steps = versions.flatMap(({ tool, file, contract }, index) => {
  const previous = versions.slice(0, index).findLast((other) => other.tool === tool);
  return previous ? [{ name: `${tool} ${file}`, older: previous.contract, newer: contract }] : [];
});

// Undoing a step is another real step, and turns each widening into a break.
const undone = steps.map(({ name, older, newer }) => ({ name, older: newer, newer: older }));

test.for([
  ["as they happened", steps],
  ["undone", undone],
] as const)("real steps, %s, get the oracle's verdict", ([label, all]) => {
  const started = performance.now();
  const compared = all.map((step) => ({ ...step, ...compareContracts(step.older, step.newer) }));
  const elapsed = performance.now() - started;

  const judged = compared.flatMap(({ name, older, newer, findings }) =>
    ["input", "output"].map((side) => ({
      name,
      why: whyBroken(side, older[side], newer[side]),
      breaks: findings.filter((finding) => finding.side === side && finding.impact === "breaking"),
    })),
  );
  const missed = judged.filter(({ why, breaks }) => why !== undefined && breaks.length === 0);
  // A witness that plain ajv confirms shows a break which the oracle's own values did not reach.
  const beyond = judged.filter(({ why, breaks }) => why === undefined && breaks.length > 0);
  const falseAlarms = beyond.filter(({ breaks }) =>
    breaks.every(({ witness }) => witness === undefined),
  );
  const findings = compared.flatMap((step) => step.findings.map((finding) => ({ step, finding })));
  const witnessed = findings.filter(({ finding }) => finding.witness !== undefined);
  const untrue = witnessed.filter(
    ({ step, finding }) => !isTrueWitness(finding, step.older, step.newer),
  );
  const unproved = findings.filter(({ finding }) => finding.unproved);
  const count = (impact) => compared.filter((step) => step.impact === impact).length;

  console.log(
    [
      `${all.length} steps, ${label}: ${["breaking", "behavioural", "additive", "none"].map((impact) => `${count(impact)} ${impact}`).join(", ")}`,
      `  ${missed.length} missed, ${falseAlarms.length} false alarms, ${beyond.length - falseAlarms.length} shown only by our witness, ${unproved.length} unproved findings`,
      `  ${witnessed.length - untrue.length} of ${witnessed.length} witnesses true, ${(elapsed / all.length).toFixed(2)} ms a step`,
      ...unproved.map(({ step, finding }) => `  unproved: ${step.name}: ${finding.message}`),
    ].join("\n"),
  );
  expect(all.length).toBeGreaterThan(0);
  expect({ missed, falseAlarms, untrue }).toEqual({ missed: [], falseAlarms: [], untrue: [] });
});

test("every real schema has samples, which plain ajv accepts", () => {
  const schemas = versions.flatMap(({ tool, contract }) =>
    [contract.input, contract.output].filter(Boolean).map((schema) => ({ tool, schema })),
  );
  let count = 0;
  for (const { tool, schema } of schemas) {
    const samples = sampleValues(modernise(schema));
    const accepts = plainAjv(schema);
    count += samples.length;
    expect(samples.length, tool).toBeGreaterThan(0);
    expect(
      samples.filter(({ value }) => !accepts(value)),
      tool,
    ).toEqual([]);
  }
  console.log(`${count} samples of ${schemas.length} schemas`);
});

const DISAGREEMENTS = {
  format_annotation_changed: "toolpin enforces formats, and an email address is not a UUID",
  pattern_properties_fall_back_to_additional_properties:
    'marked DISPUTED: { "x": "a" } fits the old schema and not the new',
  same_value_recursive_applicator_narrowed:
    "marked CYCLE: both loops add nothing, which leaves a string on each side",
};

test("jsoncompat's pairs get their authors' verdicts, but for known reasons", () => {
  const pairs = JSON.parse(readFileSync(corpusPath("pairs", "jsoncompat.json"), "utf8"));
  const differing = pairs.filter(
    (pair) =>
      isSubset(whole(modernise(pair.old)), whole(modernise(pair.new))) !==
      (pair.expected === "compatible"),
  );
  console.log(
    [
      `${pairs.length - differing.length} of ${pairs.length} pairs agree`,
      ...differing.map(({ id, expected }) => `  ${id} (theirs: ${expected}): ${DISAGREEMENTS[id]}`),
    ].join("\n"),
  );
  expect(differing.map(({ id }) => id)).toEqual(Object.keys(DISAGREEMENTS));

  // As results, where undeclared fields count, the classifier must agree with the prover.
  for (const pair of pairs) {
    const [older, newer] = [pair.new, pair.old].map((output) => ({ input: {}, output }));
    const { findings } = compareContracts(older, newer);
    const losesValues = findings.some(
      (finding) =>
        finding.impact === "breaking" && (finding.rule !== "field-removed" || "witness" in finding),
    );
    expect(losesValues, pair.id).toBe((pair.expected === "breaking") !== differing.includes(pair));
    expect(
      findings.filter((finding) => "witness" in finding && !isTrueWitness(finding, older, newer)),
    ).toEqual([]);
  }
});
