import type { JsonObject } from "../core/json.js";
import type { CallWarning, StepId } from "./result.js";
import { linksBetween, type Link, type LinkedVersion } from "./version.js";

/** A valid call on its way up a chain. */
export type ValidCall = {
  /** The version that the call was sent in. */
  readonly from: LinkedVersion;
  /** The version that `args` are in. */
  readonly at: LinkedVersion;
  /** Valid in `at`, with defaults filled in. Parts may be shared with the call it came from. */
  readonly args: JsonObject;
  readonly warnings: CallWarning[] | undefined;
  /** The arguments before any default was filled in, where a later step needs to know. */
  readonly sent: JsonObject;
  /** The latest step taken that has a `downgrade`. */
  readonly given: Given | undefined;
  /** The branches of splits that it has taken, in order. */
  readonly branches?: readonly Link[] | undefined;
};

/** What a step's `upgrade` was given, copied so that no handler can change it. */
export type Given = { link: Link; args: JsonObject; earlier: Given | undefined };

export function idOf({ from, to }: Link): StepId {
  return {
    from: { tool: from.tool, version: from.version },
    to: { tool: to.tool, version: to.version },
  };
}

type Way = Pick<ValidCall, "from" | "at" | "branches">;

/** The steps that a call has taken. */
export function linksOf({ from, at, branches }: Way): Link[] {
  return linksBetween(from, at, branches);
}

/** The same as plain data. */
export function stepsTaken(call: Way): StepId[] {
  return linksOf(call).map(idOf);
}
