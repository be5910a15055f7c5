// A case's earlier calls and results, in the versions that one arm lists.
import {
  acceptArguments,
  downgradeResult,
  Failed,
  labelOf,
  upgradeArguments,
  type LinkedVersion,
  type ValidCall,
} from "../../../runtime/call/index.js";
import { cloneJson } from "../../../runtime/core/json-copy.js";
import { sameJson, type Json } from "../../../runtime/core/json.js";
import { leavesOf } from "../../../runtime/core/leaves.js";
import {
  asWritten,
  describeFault,
  faultOf,
  findInRecording,
  isFailure,
  NoNewerForm,
  Pairing,
  readStored,
  resultEdits,
  withChanges,
  type Change,
  type Exchange,
} from "../../../runtime/operations/replay/index.js";
import { listedTag } from "../../../runtime/toolbox/index.js";
import { CaseFault } from "./case-fault.js";
import type { ChatMessage } from "./cases/index.js";
import { followDown, fromLeaves, shapeAt } from "./leaves.js";
import type { List } from "./lists.js";
import { waysUp, type Versions } from "./versions.js";

/** Throws a `CaseFault` for a call that cannot be shown in the list's version. */
export function messagesFor(
  list: List,
  messages: readonly ChatMessage[],
  versions: Versions,
): ChatMessage[] {
  const found = findInRecording(messages, versions.reader.isTool);
  const changes = new Pairing<undefined>().add(found, undefined).flatMap((exchange): Change[] => {
    const { call } = exchange;
    const edits = versions.reader.owns(call) ? editsFor(list, exchange, versions) : [];
    // It is a note for toolpin, which a provider would refuse.
    return call.schema_version === undefined
      ? edits
      : [...edits, { at: [...call.at, "schema_version"], remove: true }];
  });
  // Only names, arguments and results have changed.
  return withChanges(messages, changes) as ChatMessage[];
}

function editsFor(list: List, { call, answer }: Exchange<undefined>, versions: Versions): Change[] {
  const { reader } = versions;
  const fault = (reason: string, remedy: string): CaseFault =>
    new CaseFault(`The earlier call to ${call.name} cannot be shown: ${reason}`, remedy);
  const result = answer?.result;
  const accepted = versions.accept(call, result);
  if (accepted instanceof Failed) {
    const version = reader.destinationOf(call.name);
    // A mistake and its refusal are part of the conversation, and have no form in another version.
    if (faultOf(accepted) === "invalid" && result && version && isFailure(result, version))
      return [];
    throw fault(
      describeFault(accepted),
      'Correct it, or put its "schema_version" beside its name.',
    );
  }

  const older = [...list.values()].filter((version) => waysUp(version, accepted.from).length > 0);
  const upgraded = upToList(accepted, list);
  if (upgraded instanceof Failed) throw fault(describeFault(upgraded), "Change or remove it.");
  // Neither this tool nor a relative is listed, so it is as good as another's tool.
  if (upgraded === undefined && older.length === 0) return [];
  const lowered = upgraded ? undefined : older.map((to) => lower(accepted, to)).find(Boolean);
  const shown = upgraded ?? lowered?.older;
  const inOlder = `Write it and its result in ${older.map(labelOf).join(" or ")}, from which they can be upgraded.`;
  if (shown === undefined) throw fault("It has no form in the older version.", inOlder);

  const tag = listedTag(reader.scheme, shown.at.entry, shown.at.version);
  const args = { ...(tag && { [tag.key]: tag.value }), ...asWritten(shown, call) };
  const edits: Change[] = [
    { at: [...call.at, call.nameKey], value: reader.nameFor(call.name, shown.at) },
    { at: [...call.at, call.argumentsKey], value: JSON.stringify(args) },
  ];
  if (result === undefined) return edits;
  const isError = isFailure(result, accepted.from);
  const ofResult = resultEdits(
    result,
    call,
    isError ? { ...shown, given: undefined } : shown,
    reader,
  );
  if (ofResult instanceof NoNewerForm) throw fault(ofResult.message, "");
  if (isError || lowered?.again.given === undefined) return [...edits, ...ofResult];

  const stored = readStored(result, accepted.from);
  const value = stored && downgradeResult(lowered.again, stored.value);
  if (stored === undefined || value instanceof Failed)
    throw fault("Its result has no form in the older version.", inOlder);
  const plain: Json = JSON.parse(JSON.stringify(value));
  return [...edits, ...ofResult, { at: stored.at, value: stored.write(plain) }];
}

/** The call in the first listed version on its way up, if there is one. */
function upToList(accepted: ValidCall, list: List): ValidCall | Failed | undefined {
  for (const version of [list.get(accepted.from.tool) ?? [], ...list.values()].flat()) {
    if (waysUp(accepted.from, version).length === 0) continue;
    const upgraded = upgradeArguments({ ...accepted, args: cloneJson(accepted.args) }, version);
    if (upgraded instanceof Failed || upgraded.at === version) return upgraded;
  }
  return undefined;
}

/** Adapters only take calls up, so the older call is proposed, and kept if it upgrades to this one. */
function lower(
  accepted: ValidCall,
  to: LinkedVersion,
): { older: ValidCall; again: ValidCall } | undefined {
  const [links = []] = waysUp(to, accepted.from);
  const leaves = leavesOf(accepted.args).flatMap((leaf) => followDown(leaf, links) ?? []);
  const all = fromLeaves(leaves);
  const older = acceptArguments(
    to,
    fromLeaves(leaves.filter(({ path }) => shapeAt(to, all, path))),
  );
  if (older instanceof Failed) return undefined;
  const again = upgradeArguments({ ...older, args: cloneJson(older.args) }, accepted.from);
  const isSame =
    !(again instanceof Failed) && again.at === accepted.from && sameJson(again.args, accepted.args);
  return isSame ? { older, again } : undefined;
}
