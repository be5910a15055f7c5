import { compileValidator } from "../../generator/support/ajv.js";
import {
  acceptArguments,
  downgradeResult,
  Failed,
  linkVersions,
  readArguments,
  upgradeArguments,
} from "../../runtime/call/index.js";
import { modernise } from "../../runtime/schema/modernise.js";

export const string = { type: "string" };
export const integer = { type: "integer" };

export const open = (properties, required = []) => ({ type: "object", properties, required });
export const closed = (properties, required = []) => ({
  ...open(properties, required),
  additionalProperties: false,
});

/** A tool from `{ input, output?, aliases?, ...the step to the next version }`, oldest first. */
export function toolOf(name, versions, replacedBy?) {
  return {
    name,
    replacedBy,
    versions: versions.map(({ input, output, aliases, ...step }, index) => ({
      version: index + 1,
      major: 1,
      compiled: {
        hash: "",
        contract: JSON.stringify({ input, output, aliases }),
        acceptsInput: compileValidator(modernise(input)),
        acceptsOutput: output && compileValidator(modernise(output)),
      },
      next: step.upgrade && step,
    })),
  };
}

/** The linked versions of one tool, oldest first. */
export const chain = (...versions) => [
  ...linkVersions([toolOf("t", versions)])
    .get("t")
    .values(),
];

export const versionOf = (input) => chain({ input })[0];

/** Every stage up to the handler: a call, or a `Failed`. */
export function prepare(version, raw, policy = {}) {
  const value = readArguments(raw, policy.limits, version);
  if (value instanceof Failed) return value;
  const accepted = acceptArguments(version, value, policy);
  return accepted instanceof Failed ? accepted : upgradeArguments(accepted);
}

export function validCallOf(version, raw, policy = {}) {
  const validCall = prepare(version, raw, policy);
  if (validCall instanceof Failed) {
    throw new Error(JSON.stringify(validCall.failure), { cause: validCall.cause });
  }
  return validCall;
}

export const argsOf = (version, raw, policy = {}) => validCallOf(version, raw, policy).args;

export function failureOf(version, raw, policy = {}) {
  const outcome = prepare(version, raw, policy);
  if (!(outcome instanceof Failed)) throw new Error(`Accepted: ${JSON.stringify(outcome.args)}`);
  return outcome.failure;
}

export function resultOf(version, raw, handler) {
  const validCall = validCallOf(version, raw);
  return downgradeResult(validCall, handler(validCall.args));
}
