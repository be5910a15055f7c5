// All of a call before its handler: its version is found, its arguments checked and then upgraded.
import {
  acceptArguments,
  Failed,
  failed,
  labelOf,
  upgradeArguments,
  type Policy,
  type ValidCall,
} from "../../call/index.js";
import { quote } from "../../core/text.js";
import type { AnyHandler } from "../handlers.js";
import { AgentDirectory } from "../resolve/agent.js";
import type { Directory } from "../resolve/directory.js";
import type { Refusals } from "../resolve/refusals.js";
import { VersionResolver, type Resolved, type SentCall } from "../resolve/resolver.js";
import type { Route } from "../resolve/routes.js";
import type { ToolCall } from "../types.js";
import { inNewestVersion } from "./access.js";
import { withApproval } from "./approval.js";
import type { Branches } from "./branches.js";

/** A call that is past every check. Later changes of routing do not touch it. */
export type Admitted = {
  readonly id: string | undefined;
  readonly route: Route;
  readonly handler: AnyHandler;
  /** The deprecation warning that this caller is due. */
  readonly flag: Resolved["flag"];
  /** The call in the version that it was sent in. */
  readonly accepted: ValidCall;
  /** The same call, upgraded to the handler's version. */
  readonly validCall: ValidCall;
};

export class Admission {
  readonly #resolver: VersionResolver;

  /** With no `branches`, as in replay, calls are only read, and no handler may be run. */
  constructor(
    readonly refusals: Refusals,
    private readonly policy: Policy,
    private readonly branches?: Branches,
  ) {
    this.#resolver = new VersionResolver(refusals, policy);
  }

  /** Synchronous, so that the routing table cannot change under it. Never throws. */
  admit(directory: Directory, call: SentCall, approved?: unknown): Admitted | Failed {
    try {
      const refusal = directory instanceof AgentDirectory && directory.refusalOf(call.name);
      if (refusal) return refusal;
      const resolved = this.#resolver.resolve(directory, call);
      if ("failure" in resolved) return resolved;
      const admitted = this.#accept(resolved, call);
      if ("failure" in admitted || (approved === undefined && !resolved.version.leadsToSplit))
        return admitted;
      return this.#approveAndBranch(directory, admitted, approved);
    } catch (cause) {
      return unreadableCall(cause);
    }
  }

  #approveAndBranch(directory: Directory, sent: Admitted, approved: unknown): Admitted | Failed {
    const admitted =
      approved === undefined
        ? sent
        : withApproval(sent, approved, directory.scheme, this.policy.limits);
    if (admitted instanceof Failed || !admitted.accepted.from.leadsToSplit) return admitted;
    return this.refusalOnBranch(directory, admitted) ?? this.#withHandlerReached(admitted);
  }

  /** Why the tool that a split sends the call to is closed to it, if that is so. */
  refusalOnBranch(directory: Directory, admitted: Admitted): Failed | undefined {
    if (this.branches === undefined || !admitted.accepted.from.leadsToSplit) return undefined;
    const newest = inNewestVersion(admitted);
    return newest instanceof Failed ? undefined : this.branches.refusalOf(directory, newest);
  }

  #withHandlerReached(admitted: Admitted): Admitted | Failed {
    const { route, validCall } = admitted;
    if (validCall.branches === undefined) return admitted;
    const handler = this.branches?.handlerFor(validCall);
    return handler === undefined ? lacksOwnHandler(route) : { ...admitted, handler };
  }

  #accept({ route, version, args, flag }: Resolved, { id }: ToolCall): Admitted | Failed {
    const { target, handler } = route;
    if (handler === undefined) return lacksOwnHandler(route);
    const accepted = acceptArguments(version, args, this.policy);
    if ("failure" in accepted) return accepted;
    const validCall = target === version ? accepted : upgradeArguments(accepted, target);
    return "failure" in validCall ? validCall : { id, route, handler, accepted, validCall, flag };
  }
}

function unreadableCall(cause: unknown): Failed {
  const message = "The call could not be read.";
  const hint = 'Send an object with a "name" and its "arguments".';
  return failed("invalid_json", undefined, { message, hint }, { cause });
}

function lacksOwnHandler({ id }: Route): Failed {
  const cause = new Error(
    `The routing row of ${labelOf(id)} says "handler": "own", but versionHandlers[${quote(id.tool)}][${id.version}] is not set. Add it, or clear that field.`,
  );
  const fields = {
    message: "The tool is not set up to run this version, so the call was not run.",
    hint: "Go on without this tool, or tell the user.",
  };
  return failed("handler_error", id, fields, { cause });
}
