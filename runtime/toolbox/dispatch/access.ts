// Rules keyed on the tool. They are written against the newest version, so that is all they are shown.
import { Failed, failed, upgradeArguments, type ValidCall } from "../../call/index.js";
import { untilAborted } from "../../core/abort.js";
import type { VersionId } from "../../core/catalog.js";
import { cloneJson } from "../../core/json-copy.js";
import { clip } from "../../core/text.js";
import type { AccessRequest, Approved } from "../types.js";
import type { Admitted } from "./admission.js";

const LONGEST_REASON = 1000;

export type AnyAuthorize = (request: never) => unknown;

type Shown = Approved & Pick<AccessRequest, "calledAs" | "unadapted">;

/** A call in the newest version. Only one that is bound for an own handler has a way still to go. */
export function inNewestVersion({ validCall }: Admitted): ValidCall | Failed {
  if (validCall.at.next === undefined) return validCall;
  // This adapter has been routed around, so it is not trusted to leave its input alone.
  return upgradeArguments({ ...validCall, args: cloneJson(validCall.args) });
}

/** What a rule is shown of a call. The arguments are copies. */
export function shownToRules(admitted: Admitted): Shown | Failed {
  const { route, validCall } = admitted;
  const newest = inNewestVersion(admitted);
  if (newest instanceof Failed) return newest;
  return {
    tool: newest.at.tool,
    schema_version: newest.at.version,
    arguments: cloneJson(newest.args),
    calledAs: route.id,
    ...(newest !== validCall && { unadapted: cloneJson(validCall.args) }),
  };
}

/** Resolves to the refusal, unless `authorize` allows the call. Never rejects. */
export async function ask(
  authorize: AnyAuthorize,
  admitted: Admitted,
  { agent, context }: { agent: string | undefined; context: unknown },
  signal: AbortSignal | undefined,
): Promise<Failed | undefined> {
  const { id } = admitted.route;
  const shown = shownToRules(admitted);
  if (shown instanceof Failed) return notAuthorized(id, UNCHECKED, shown);
  const { schema_version: _, ...reached } = shown;
  try {
    // The generated types describe this very catalog.
    const request = { ...reached, agent, context } as never;
    const verdict = await untilAborted(authorize(request), signal);
    if (verdict === true) return undefined;
    const reason = typeof verdict === "string" ? clip(verdict.trim(), LONGEST_REASON) : "";
    return notAuthorized(id, reason || "This call is not allowed, so it was not run.");
  } catch (cause) {
    return notAuthorized(id, UNCHECKED, { cause });
  }
}

export const UNCHECKED = "The call could not be checked, so it was not run.";

export function notAuthorized(id: VersionId, message: string, diagnosis?: Partial<Failed>): Failed {
  const hint = "Do not try to reach the same end another way. Go on without it, or tell the user.";
  return failed("not_authorized", id, { message, hint }, diagnosis);
}
