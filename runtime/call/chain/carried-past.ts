import { placesOf } from "../../core/path.js";
import { Failed } from "../result.js";
import type { ValidCall } from "../valid-call.js";
import type { LinkedVersion } from "../version.js";
import { carriedPast } from "./returning-fields.js";
import { upgradeArguments } from "./upgrade.js";

/** Whether the call has a value that `version` lacks a field for, and that a later version is given. */
export function isCarriedPast(call: ValidCall, version: LinkedVersion): boolean {
  const reached = call.at.leadsToSplit ? upgradeArguments(call) : call;
  if (reached instanceof Failed) return true;
  return carriedPast(call.at, version, reached.branches).some(({ link, path }) => {
    const before = upgradeArguments(call, link.from);
    return before instanceof Failed || [...placesOf(before.args, path)].length > 0;
  });
}
