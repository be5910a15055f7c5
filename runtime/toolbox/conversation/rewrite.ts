// What to change in one call, and in its result, to put them in the version that they go to.
import { Failed, readArguments, type ValidCall } from "../../call/index.js";
import { TAG_KEYS, type Tag } from "../../core/catalog.js";
import { isJsonObject, sameJson, type Json, type JsonObject } from "../../core/json.js";
import { valueAt } from "../../core/path.js";
import { listedTag } from "../resolve/names.js";
import { carryApprovals, Lapsed, type ApprovalEdit } from "./approvals.js";
import { asWritten } from "./as-written.js";
import { inEveryCopy } from "./copies.js";
import type { Edit } from "./edits.js";
import type { Place, RecordedCall } from "./find.js";
import { isBare, type Exchange } from "./pairing.js";
import type { CallReader } from "./reader.js";
import { resultEdits } from "./result-edits.js";
import { NoNewerForm } from "./result.js";
import { isFailure } from "./stored-result.js";
import { describeFault, faultOf, type Fault, type Verdict } from "./verdict.js";

/** Besides a fault: its result says that it `failed` or has no newer form, or its shape is `unreadable`. */
export type Reason = Fault | "failed" | "result" | "unreadable";

type Left = { reason: Reason; message: string };
type Edits<Source> = { call: Edit[]; result: Edit[]; approvals: ApprovalEdit<Source>[] };
type Upgraded<Source> = Edits<Source> & { reason?: undefined };

/** A call that is left in its version may still be respelt, so that one renderer reads them all. */
export function rewrite<Source>(
  exchange: Exchange<Source>,
  verdict: Verdict,
  reader: CallReader,
): Upgraded<Source> | (Left & Edits<Source>) {
  const change = upgrade(exchange, verdict, reader);
  if (change.reason === undefined) return change;
  const { call } = exchange;
  const { accepted } = verdict;
  if (accepted === undefined || call.isLookAlike)
    return { ...change, call: [], result: [], approvals: [] };
  const edits = inEveryCopy(call, reader, accepted, (copy, own) => respell(copy, own, reader));
  if (edits instanceof Failed) return { ...leftFor(edits), call: [], result: [], approvals: [] };
  return { ...change, call: edits, result: [], approvals: [] };
}

function leftFor(failed: Failed): Left {
  return { reason: faultOf(failed), message: describeFault(failed) };
}

/** A call and its result change together or not at all, so that neither is read as the other's version. */
function upgrade<Source>(
  { call, answer, isMentioned, isRepeated, approvals }: Exchange<Source>,
  verdict: Verdict,
  reader: CallReader,
): Upgraded<Source> | Left {
  const result = answer?.result;
  const version = verdict.accepted?.from;
  if (result !== undefined && version !== undefined && isFailure(result, version))
    return { reason: "failed", message: "Its result is an error." };
  if (verdict.outcome !== "ok") return leftFor(verdict.failed);

  const { accepted, upgraded } = verdict;
  const edits = result === undefined ? [] : resultEdits(result, call, upgraded, reader);
  if (edits instanceof NoNewerForm) return { reason: "result", message: edits.message };
  const changes = inEveryCopy(
    call,
    reader,
    upgraded,
    (copy, own) => callEdits(copy, own, reader) ?? respell(copy, own, reader),
  );
  if (changes instanceof Failed) return leftFor(changes);
  const isRewritten = changes.length > 0;
  if (call.isLookAlike && (isRewritten || upgraded.given !== undefined))
    return {
      reason: "unreadable",
      message: "It looks like a call, in a shape that toolpin cannot rewrite.",
    };
  const hasMoved =
    upgraded.at !== upgraded.from || changes.some(({ at }) => at.at(-1) === call.nameKey);
  if (
    result === undefined &&
    isMentioned &&
    ((isRewritten && hasMoved) || upgraded.given !== undefined)
  )
    return {
      reason: "result",
      message: "Its result comes before it, or one of the two is in no provider's shape.",
    };
  const carried = result
    ? []
    : carryApprovals(approvals, { accepted, upgraded, isRewritten }, reader);
  if (carried instanceof Lapsed) return { reason: "refused", message: carried.message };
  const args = changes.find(({ at }) => at.at(-1) === call.argumentsKey);
  const repeatArguments = ({ argumentsAt: at }: { argumentsAt?: Place }): Edit[] =>
    at && args ? [{ at, value: args.value }] : [];
  return {
    call: changes,
    // The last copy of a call rewrites the result that they share.
    result: result === undefined || isRepeated ? [] : [...edits, ...repeatArguments(result)],
    approvals: [
      ...carried,
      ...approvals.flatMap((each) =>
        repeatArguments(each).map((edit) => ({ edit, source: each.source })),
      ),
    ],
  };
}

/** Nothing for a call that is in the newest version already, and named and tagged as that. */
function callEdits(
  call: RecordedCall,
  validCall: ValidCall,
  reader: CallReader,
): Edit[] | Failed | undefined {
  const { scheme } = reader;
  const { from, at } = validCall;
  const tag = listedTag(scheme, at.entry, at.version);
  const name = reader.nameFor(call.name, at);
  const mayBeRetagged = scheme === "stable" || reader.aliases.has(from.tool);
  const isTaggedAsListed = !mayBeRetagged || hasOnlyTag(call, validCall, tag);
  if (from === at && name === call.name && isTaggedAsListed) return undefined;
  const edits: Edit[] = [];
  const set = (key: string, value: Json): void => void edits.push({ at: [...call.at, key], value });
  if (name !== call.name) set(call.nameKey, (call.namePrefix ?? "") + name);

  const written = reader.spell(call, validCall, asWritten(validCall, call));
  if (written instanceof Failed) return written;
  edits.push(...argumentEdits(call, tag ? { [tag.key]: tag.value, ...written } : written));

  // A record with no version would be taken for the older one again.
  const isUnmarked = isBare(call) && scheme === "plain";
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
