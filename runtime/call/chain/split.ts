// A step that splits: its adapter may send a call on to another tool, in place of the next version.
import type { JsonObject } from "../../core/json.js";
import { listOf, quote } from "../../core/text.js";
import { Link, plainArguments } from "../link.js";

/** What `sendTo` gives, and the adapter returns. */
export class SentOn {
  // Not public, so that tsc takes no object of arguments for one of these.
  declare protected readonly isSentOn: true;

  constructor(
    readonly tool: string,
    readonly args: unknown,
    readonly ignore: readonly string[],
  ) {}
}

/** The second parameter of an `upgrade` that splits. `Inputs` holds each target's input, by tool. */
export type SendTo<Inputs> = <Tool extends keyof Inputs & string>(
  tool: Tool,
  args: Inputs[Tool],
  options?: {
    /** Paths in the older version that this tool has no use for. A caller who sends one is warned. */
    ignore?: readonly string[];
  },
) => SentOn;

/** Runs the adapter of `step`. Gives the link that it chose, and the arguments for that link's end. */
export function chooseBranch(step: Link, input: JsonObject): { link: Link; returned: JsonObject } {
  let hasSent = false;
  const sendTo: SendTo<Record<string, unknown>> = (tool, args, { ignore = [] } = {}) => {
    hasSent = true;
    return new SentOn(tool, args, ignore);
  };
  const returned = step.step.upgrade(input, sendTo);
  if (returned instanceof SentOn)
    return { link: branchFor(step, returned), returned: plainArguments(returned.args, input) };
  // Otherwise a missing `return` would run the wrong tool.
  if (hasSent) throw new TypeError("The adapter calls sendTo, but does not return what it gives.");
  return { link: step, returned: plainArguments(returned, input) };
}

export function branchFor(
  { branches = [] }: Link,
  { tool, ignore }: Pick<SentOn, "tool" | "ignore">,
): Link {
  const branch = branches.find(({ to }) => to.tool === tool);
  if (branch === undefined) {
    const declared = listOf(branches, ({ to }) => quote(to.tool), "and");
    throw new TypeError(
      `The adapter sends a call to ${quote(tool)}, but splitsInto names only ${declared}.`,
    );
  }
  return ignore.length === 0
    ? branch
    : new Link({ ...branch.step, ignores: [...ignore] }, branch.from, branch.to);
}
