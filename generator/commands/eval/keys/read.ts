// Finds the version that an answer key is written in, and takes it to the newest.
import {
  Failed,
  labelOf,
  resolveAliases,
  AliasClash,
  type LinkedVersion,
} from "../../../../runtime/call/index.js";
import { TAG_KEYS } from "../../../../runtime/core/catalog.js";
import { isJsonObject, type Json, type JsonObject } from "../../../../runtime/core/json.js";
import { leavesOf } from "../../../../runtime/core/leaves.js";
import { nearMiss } from "../../../../runtime/core/near-miss.js";
import { nameOf, quote } from "../../../../runtime/core/text.js";
import { describeFault, type RecordedCall } from "../../../../runtime/operations/replay/index.js";
import { CaseFault } from "../case-fault.js";
import { shapeAt } from "../leaves.js";
import type { Versions } from "../versions.js";
import { completions } from "./complete.js";
import { lift, type Lifted } from "./probe.js";

/** Each is tried with other values, which takes time by the square of their number. */
const MOST_VALUES = 500;

const NAME_THE_VERSION = 'If it is in another version, put "schema_version" beside its name.';

/** `given` is what the key states, and `sent` is that made valid. Throws a `CaseFault`. */
export function readKey(call: RecordedCall, versions: Versions): Lifted & { given: JsonObject } {
  const { version, given } = findVersion(call, versions);
  const stated = leavesOf(given);
  if (stated.length > MOST_VALUES) {
    const message = `The expected arguments hold more than ${MOST_VALUES} values.`;
    throw new CaseFault(message, "Keep only those that matter.");
  }
  let failed: Failed | undefined;
  for (const sent of completions(version, given)) {
    const unknown = stated.find(({ path }) => shapeAt(version, sent, path) === undefined);
    if (unknown !== undefined) {
      const message = `The expected call has ${nameOf(unknown.path)}, which is no field of ${labelOf(version)}.`;
      throw new CaseFault(message, `Correct the name. ${NAME_THE_VERSION}`);
    }
    const top = lift(version, sent);
    if (!(top instanceof Failed)) return { given, sent, top };
    failed ??= top;
  }
  if (failed !== undefined) {
    const message = `The expected call does not reach the newest version. ${describeFault(failed)}`;
    const remedy =
      failed.failure.error === "adapter_error"
        ? "Finish or correct that adapter. If it needs an argument that the case leaves out, give it."
        : "Give all of its arguments, change them, or remove the case.";
    throw new CaseFault(message, remedy);
  }
  throw new CaseFault(
    `The expected call does not fit ${labelOf(version)}. ${mismatchOf(version, given)}`,
    `Correct it. ${NAME_THE_VERSION}`,
  );
}

/** A key may leave fields out, so those are named only if nothing else is wrong. */
function mismatchOf(version: LinkedVersion, given: JsonObject): string {
  const outcome = lift(version, given);
  if (!(outcome instanceof Failed)) return "";
  const wrong = outcome.failure.details?.filter(
    ({ message }) => !/ is (required|missing)/.test(message),
  );
  return wrong?.map(({ message }) => message).join(" ") || describeFault(outcome);
}

function findVersion(
  call: RecordedCall,
  versions: Versions,
): { version: LinkedVersion; given: JsonObject } {
  if (!versions.reader.owns(call)) {
    const nearest = nearMiss(
      call.name,
      versions.catalog.tools.map(({ name }) => name),
    );
    const remedy = nearest ? `Did you mean ${quote(nearest)}?` : "Name one of the project's tools.";
    throw new CaseFault(`The expected tool ${quote(call.name)} does not exist.`, remedy);
  }
  const written: Json = JSON.parse(JSON.stringify(call.arguments ?? {}));
  const accepted = versions.accept(call);
  const { error, tool, schema_version } =
    accepted instanceof Failed
      ? accepted.failure
      : { error: undefined, tool: accepted.from.tool, schema_version: accepted.from.version };
  const isKnown =
    error === undefined || /^(schema_mismatch|schema_migration_failed|adapter_error)$/.test(error);
  // A key with no arguments needs no version, unless a split makes its tool depend on one.
  const all = versions.of(tool ?? call.name);
  const isAnyVersion =
    error === "missing_schema_version" &&
    call.arguments === undefined &&
    !all.some(({ leadsToSplit }) => leadsToSplit);
  const version = isKnown
    ? versions.find(tool, schema_version)
    : isAnyVersion
      ? all.at(-1)
      : undefined;
  if (version === undefined || !isJsonObject(written)) {
    const reason = accepted instanceof Failed ? describeFault(accepted) : "";
    const message = `The version of the expected call to ${call.name} is not known. ${reason}`;
    throw new CaseFault(message, 'Put the right "schema_version" beside its name.');
  }

  const { shape, aliases = [] } = version.prepared;
  for (const key of TAG_KEYS) if (!shape.names.has(key)) delete written[key];
  // Strict mode spells a field that is left out as null.
  const isStrict = !(accepted instanceof Failed) && versions.reader.accept(call) instanceof Failed;
  const given = isStrict ? accepted.sent : resolveAliases(aliases, written, [], false);
  return { version, given: given instanceof AliasClash || !isJsonObject(given) ? written : given };
}
