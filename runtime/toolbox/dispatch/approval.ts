// Puts the arguments that were approved in place of a call's own.
import {
  acceptArguments,
  Failed,
  failed,
  isCarriedPast,
  linksBetween,
  linksOf,
  readArguments,
  upgradeArguments,
  type Limits,
  type LinkedVersion,
  type ValidCall,
} from "../../call/index.js";
import type { Scheme } from "../../core/catalog.js";
import { isRecord, sameJson } from "../../core/json.js";
import { withoutTag } from "../resolve/tags.js";
import { inNewestVersion, notAuthorized, UNCHECKED } from "./access.js";
import type { Admitted } from "./admission.js";

const ASK_AGAIN = "Nobody refused it. If it is still wanted, send it again for a new approval.";
const BAD_EDIT =
  "The call itself was not at fault. Tell the user that their edit could not be used.";

/** `approved` may have been stored and edited, so nothing is assumed of it. */
export function withApproval(
  admitted: Admitted,
  approved: unknown,
  scheme: Scheme,
  limits: Limits | undefined,
): Admitted | Failed {
  const { route, accepted } = admitted;
  if (!isRecord(approved) || approved.ok === false || approved.arguments === undefined) {
    const hint = "Send it again if it is still wanted.";
    return failed("not_authorized", route.id, { message: UNCHECKED, hint, retryable: true });
  }
  const version = versionApproved(admitted, approved);
  if (version === undefined)
    return predatesMigration(admitted, approved, limits) ? admitted : forAnotherTool(admitted);
  if (isCarriedPast(accepted, version)) {
    const message = "The call has an argument that the approval did not cover, so it was not run.";
    return failed("not_authorized", route.id, { message, hint: ASK_AGAIN });
  }
  const read = readArguments(approved.arguments, limits, version);
  if (read instanceof Failed) return unfit(admitted, version, read);
  const untagged = withoutTag(scheme, route, version, read);
  if (untagged === undefined) {
    const message =
      "The approved arguments are tagged with another version than the one that was approved, so the call was not run.";
    return failed("schema_mismatch", route.id, { message, hint: BAD_EDIT });
  }
  const edited = acceptArguments(version, untagged, { limits });
  if (edited instanceof Failed) return unfit(admitted, version, edited);

  // The result goes back down the steps that the call itself came up.
  const { args, sent, warnings } = edited;
  const original = upgradeArguments(accepted, version);
  if (original instanceof Failed) return original;
  if (sameJson(original.args, args)) return admitted;
  if (admitted.validCall.at.next !== undefined) {
    const message = `This version of ${route.id.tool} has a handler of its own, which cannot take edited arguments, so the call was not run.`;
    return notAuthorized(route.id, message);
  }
  const replaced: ValidCall = { ...original, args, sent, warnings };
  const validCall = upgradeArguments(replaced);
  if (validCall instanceof Failed) return validCall;
  // A split that came after the approval may send the edited arguments elsewhere.
  if (validCall.at.tool !== version.tool) return forAnotherTool(admitted);
  return { ...admitted, accepted: replaced, validCall };
}

/** Whether the approval is in a version before the call's, and gives the handler the same arguments. */
function predatesMigration(
  admitted: Admitted,
  approved: Record<string, unknown>,
  limits: Limits | undefined,
): boolean {
  const { owner, version } = admitted.route;
  const earlier = [...owner.routes.values()].find(
    (each) => each.version === approved.schema_version && each.version < version,
  )?.linked;
  if (earlier === undefined || earlier.tool !== approved.tool) return false;
  const read = readArguments(approved.arguments, limits, earlier);
  const accepted = read instanceof Failed ? read : acceptArguments(earlier, read, { limits });
  const granted = accepted instanceof Failed ? accepted : upgradeArguments(accepted);
  const wanted = inNewestVersion(admitted);
  if (granted instanceof Failed || wanted instanceof Failed) return false;
  const isSameTool = granted.at === wanted.at && wanted.at.tool === earlier.tool;
  return isSameTool && sameJson(granted.args, wanted.args);
}

function forAnotherTool({ route }: Admitted): Failed {
  const message = "The approval is for another tool or version, so the call was not run.";
  return failed("not_authorized", route.id, { message, hint: ASK_AGAIN });
}

/** The version that was the newest at approval, if the call still leads through it to the same tool. */
function versionApproved(
  admitted: Admitted,
  { tool, schema_version }: Record<string, unknown>,
): LinkedVersion | undefined {
  const { from } = admitted.accepted;
  const newest = inNewestVersion(admitted);
  if (newest instanceof Failed && from.leadsToSplit) return undefined;
  const links = newest instanceof Failed ? linksBetween(from) : linksOf(newest);
  const chain = [from, ...links.map(({ to }) => to)];
  if (chain.at(-1)?.tool !== tool) return undefined;
  return chain.find((each) => each.tool === tool && each.version === schema_version);
}

function unfit({ route }: Admitted, version: LinkedVersion, { failure, paths }: Failed): Failed {
  const fields = {
    message: `The approved arguments do not fit ${version.tool}, so the call was not run.`,
    details: failure.details,
    hint: BAD_EDIT,
  };
  return failed(failure.error, route.id, fields, { paths });
}
