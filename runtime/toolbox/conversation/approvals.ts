// Carries the approval of a pending call over to its new version, if the handler would get the same.
import { acceptArguments, Failed, type ValidCall } from "../../call/index.js";
import { cloneJson } from "../../core/json-copy.js";
import { sameJson } from "../../core/json.js";
import { approvedIn, reasonFor, type StoredApproval } from "../../providers/stored/index.js";
import type { Edit } from "./edits.js";
import type { Exchange } from "./pairing.js";
import type { CallReader } from "./reader.js";

/** Why an approval must be asked for again. */
export class Lapsed {
  constructor(readonly message: string) {}
}

const OTHER_ARGUMENTS = new Lapsed(
  "Its handler would not get the arguments that were approved, so it needs a new approval.",
);
const SIGNED = new Lapsed(
  "Its request for approval is signed, and the signature would not fit the rewritten call, so it needs a new approval.",
);

export function isDenied(approvals: readonly StoredApproval[]): boolean {
  return approvals.find(({ answer }) => answer !== undefined)?.answer === false;
}

type Move = { accepted: ValidCall; upgraded: ValidCall; isRewritten: boolean };

/** An edit of an approval, and the recording that holds that. */
export type ApprovalEdit<Source> = { edit: Edit; source: Source };

export function carryApprovals<Source>(
  approvals: Exchange<Source>["approvals"],
  { accepted, upgraded, isRewritten }: Move,
  reader: CallReader,
): ApprovalEdit<Source>[] | Lapsed {
  if (approvals.length === 0 || isDenied(approvals)) return [];
  if (isRewritten && approvals.some(({ isSigned }) => isSigned)) return SIGNED;
  const rewritten = acceptArguments(upgraded.at, cloneJson(upgraded.args));
  if (rewritten instanceof Failed) return OTHER_ARGUMENTS;
  const edits: ApprovalEdit<Source>[] = [];
  for (const { at, reason, source } of approvals) {
    const approved = approvedIn(reason);
    if (approved === "unreadable") continue;
    if (!isRewritten && !(approved && reader.aliases.has(approved.tool))) continue;
    const before = reader.forHandler(accepted, approved);
    if (before instanceof Failed) return OTHER_ARGUMENTS;
    const { tool, version: schema_version } = before.at;
    const carried = approved && { tool, schema_version, arguments: before.args };
    const after = reader.forHandler(rewritten, carried);
    if (after instanceof Failed || after.at !== before.at || !sameJson(after.args, before.args))
      return OTHER_ARGUMENTS;
    if (carried && !sameJson(carried, approved))
      edits.push({ edit: { at: [...at, "reason"], value: reasonFor(carried) }, source });
  }
  return edits;
}
