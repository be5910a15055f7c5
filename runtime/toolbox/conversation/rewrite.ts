// What to change in one call, and in its result, to put them in the newest version.
import {
  acceptArguments,
  Failed,
  labelOf,
  linksOf,
  readArguments,
  type ValidCall,
} from "../../call/index.js";
import { TAG_KEYS, type Tag } from "../../core/catalog.js";
import { cloneJson } from "../../core/json-copy.js";
import {
  isJsonObject,
  own,
  sameJson,
  setOwn,
  type Json,
  type JsonObject,
} from "../../core/json.js";
import { follow, valueAt, type Path } from "../../core/path.js";
import { Matcher, type Shape } from "../../schema/view/index.js";
import { listedTag, wireName } from "../resolve/names.js";
import type { Edit } from "./edits.js";
import type { RecordedCall, RecordedResult } from "./find.js";
import type { Exchange } from "./pairing.js";
import type { CallReader } from "./reader.js";
import { NoNewerForm, upgradeResult } from "./result.js";
import { isFailure, readStored } from "./stored-result.js";
import { describeFault, faultOf, type Fault, type Verdict } from "./verdict.js";

/** Besides a fault: its result says that it `failed`, or has no newer form. */
export type Reason = Fault | "failed" | "result";

type Left = { reason: Reason; message: string };
type Edits = { call: Edit[]; result: Edit[] };
type Upgraded = Edits & { reason?: undefined };

/** A call that is left in its version may still be respelt, so that one renderer reads them all. */
export function rewrite(
  exchange: Exchange<unknown>,
  verdict: Verdict,
  reader: CallReader,
): Upgraded | (Left & Edits) {
  const change = upgrade(exchange, verdict, reader);
  if (change.reason === undefined) return change;
  const edits = verdict.accepted ? respell(exchange.call, verdict.accepted, reader) : [];
  if (edits instanceof Failed) return { ...leftFor(edits), call: [], result: [] };
  return { ...change, call: edits, result: [] };
}

function leftFor(failed: Failed): Left {
  return { reason: faultOf(failed), message: describeFault(failed) };
}

/** A call and its result change together or not at all, so that neither is read as the other's version. */
function upgrade(
  { call, answer, isMentioned }: Exchange<unknown>,
  verdict: Verdict,
  reader: CallReader,
): Upgraded | Left {
  const result = answer?.result;
  const version = verdict.accepted?.from;
  if (result !== undefined && version !== undefined && isFailure(result, version))
    return { reason: "failed", message: "Its result is an error." };
  if (verdict.outcome !== "ok") return leftFor(verdict.failed);

  const { upgraded } = verdict;
  const name = wireName(reader.scheme, upgraded.at.entry, upgraded.at.version);
  const edits = result === undefined ? [] : bodyEdits(result, upgraded);
  if (edits instanceof NoNewerForm) return { reason: "result", message: edits.message };
  if (result?.name === call.name && name !== call.name)
    edits.push({ at: [...result.at, result.nameKey], value: name });
  const changes = callEdits(call, upgraded, name, reader);
  if (changes instanceof Failed) return leftFor(changes);
  if (result === undefined && isMentioned && (changes?.length || upgraded.given !== undefined))
    return {
      reason: "result",
      message: "Its result comes before it, or one of the two is in no provider's shape.",
    };
  const ownEdits = changes ?? respell(call, upgraded, reader);
  return ownEdits instanceof Failed ? leftFor(ownEdits) : { call: ownEdits, result: edits };
}

/** Nothing for a call that is in the newest version already, and named and tagged as that. */
function callEdits(
  call: RecordedCall,
  validCall: ValidCall,
  name: string,
  reader: CallReader,
): Edit[] | Failed | undefined {
  const { scheme } = reader;
  const { from, at } = validCall;
  const tag = listedTag(scheme, at.entry, at.version);
  const isTaggedAsListed = scheme !== "stable" || hasOnlyTag(call, validCall, tag);
  if (from === at && name === call.name && isTaggedAsListed) return undefined;
  const edits: Edit[] = [];
  const set = (key: string, value: Json): void => void edits.push({ at: [...call.at, key], value });
  if (name !== call.name) set("name", name);

  const written = reader.spell(call, validCall, asWritten(validCall, call));
  if (written instanceof Failed) return written;
  edits.push(...argumentEdits(call, tag ? { [tag.key]: tag.value, ...written } : written));

  // A record with no version would be taken for the older one again.
  const isUnmarked = call.format === undefined && scheme === "plain";
  if (isUnmarked || (call.schema_version ?? at.version) !== at.version)
    set("schema_version", at.version);
  return edits;
}

/** Keeps the call's version and its tag, and changes only a spelling that a new run would misread. */
function respell(call: RecordedCall, accepted: ValidCall, reader: CallReader): Edit[] | Failed {
  if (!reader.isSpeltOtherwiseNow(call, accepted)) return [];
  const written = reader.spell(call, accepted, asWritten(accepted, call));
  if (written instanceof Failed) return written;
  const sent = readArguments(call.arguments);
  const tags = Object.entries(sent instanceof Failed || !isJsonObject(sent) ? {} : sent).filter(
    ([name]) => TAG_KEYS.some((key) => key === name) && !(name in accepted.sent),
  );
  return argumentEdits(call, { ...Object.fromEntries(tags), ...written });
}

function argumentEdits(call: RecordedCall, args: JsonObject): Edit[] {
  const isText = typeof call.arguments === "string";
  if (sameJson(args, isText ? readArguments(call.arguments) : (call.arguments ?? {}))) return [];
  return [{ at: [...call.at, call.argumentsKey], value: isText ? JSON.stringify(args) : args }];
}

/** Whether the call was sent with `tag`, and with no other. A key that is left in `sent` is a field. */
function hasOnlyTag(call: RecordedCall, { sent }: ValidCall, tag: Tag | undefined): boolean {
  const args = readArguments(call.arguments);
  if (args instanceof Failed) return true;
  return TAG_KEYS.every(
    (key) => key in sent || valueAt(args, [key]) === (key === tag?.key ? tag.value : undefined),
  );
}

function bodyEdits(result: RecordedResult, validCall: ValidCall): Edit[] | NoNewerForm {
  const { from, given } = validCall;
  if (given === undefined) return [];
  const stored = readStored(result, from);
  if (stored === undefined)
    return new NoNewerForm(`Its result does not fit the output of ${labelOf(from)}.`);
  const newer = upgradeResult(validCall, stored.value);
  if (newer instanceof NoNewerForm) return newer;
  return sameJson(newer, stored.value) ? [] : [{ at: stored.at, value: stored.write(newer) }];
}

/**
 * A copy of a call's arguments as a model would write them: in the schema's order, and without
 * the defaults that the caller left out and this version fills in anyway. An older default stays.
 */
export function asWritten(validCall: ValidCall, call: RecordedCall): JsonObject {
  const { at, args } = validCall;
  const { shape: root, hasDefaults } = at.prepared;
  const matcher = new Matcher(root.root);
  const sent = hasDefaults ? readArguments(call.arguments) : null;
  const links = linksOf(validCall);
  const wasSent = (path: Path): boolean => {
    const older = links.reduceRight((newer, { declared }) => follow(newer, declared.back), path);
    return sent instanceof Failed || (valueAt(sent, older) ?? null) !== null;
  };

  function write(shape: Shape, value: Json, path: Path): Json {
    if (isJsonObject(value)) return writeFields(shape, value, path);
    if (!Array.isArray(value)) return value;
    const chosen = shape.choose(value, matcher);
    return value.map((item, index) => write(chosen.item(index), item, [...path, index]));
  }

  function writeFields(shape: Shape, value: JsonObject, path: Path): JsonObject {
    const chosen = shape.choose(value, matcher);
    const fields: JsonObject = {};
    for (const name of new Set([...chosen.names, ...Object.keys(value)])) {
      const field = own(value, name);
      if (field === undefined) continue;
      const isDefault = chosen.defaults.some(
        (one) => one.name === name && sameJson(one.value, field),
      );
      if (isDefault && !chosen.required.has(name) && !wasSent([...path, name])) continue;
      setOwn(fields, name, write(chosen.field(name), field, [...path, name]));
    }
    return fields;
  }

  const written = writeFields(root, args, []);
  if (!hasDefaults) return written;
  const again = acceptArguments(at, cloneJson(written));
  return !(again instanceof Failed) && sameJson(again.args, args) ? written : cloneJson(args);
}
