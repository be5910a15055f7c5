// Why a call never reached its version's schema, and what its sender should do instead.
import { failed, nearMiss, type Failed } from "../../call/index.js";
import type { VersionId } from "../../core/catalog.js";
import { listOf, quote } from "../../core/text.js";
import { isServed } from "../../routing/resolve.js";
import type { Directory } from "./directory.js";
import { tagKeyOf } from "./names.js";
import type { Route, Routes, ToolRoutes } from "./routes.js";
import { callTo, labelFor, spelling, statement, supportedFor } from "./wording.js";

export class Refusals {
  constructor(
    readonly routes: Routes,
    private readonly everyName: Directory,
  ) {}

  unknownTool(directory: Directory, name: unknown): Failed {
    const isOurs = typeof name === "string" && directory.owns(name);
    const found = isOurs ? this.everyName.find(name)?.tool : undefined;
    // A stable run that holds the tool does not answer to the names of a former scheme.
    if (found?.removed !== undefined) return this.removed(found);
    const withdrawn = isOurs ? directory.withdrawn?.(name) : undefined;
    if (withdrawn !== undefined) return unavailableForNow(withdrawn);
    const known = found && directory.pins?.has(found) ? undefined : found;
    if (known !== undefined) return this.#unavailableTool(directory, known);
    const names = directory.offered().map((route) => directory.nameOf(route));
    const nearest = typeof name === "string" ? nearMiss(name, names) : undefined;
    return failed("unknown_tool", undefined, {
      message:
        typeof name === "string"
          ? `There is no tool named ${quote(name)}.`
          : "The call has no name.",
      hint: nearest === undefined ? choose(names) : `Did you mean ${quote(nearest)}?`,
    });
  }

  /** Any call to a tool that has `removed`. `version` is the one that it was sent in, if known. */
  removed({ name, removed = "", routes }: ToolRoutes, version?: number): Failed {
    return failed("unknown_tool", routes.get(version ?? 0)?.id ?? { tool: name }, {
      http_status: 410,
      message: `${name} was removed, so the call was not run.`,
      hint: removed,
    });
  }

  missingVersion(directory: Directory, tool: ToolRoutes, isAmbiguous: boolean): Failed {
    if (tool.versions.length === 0) return this.#unavailableTool(directory, tool);
    const isStable = directory.scheme === "stable";
    const key = isStable ? tagKeyOf(tool.entry) : "schema_version";
    const instead = this.#instead(directory, tool);
    const fields = {
      message: isAmbiguous
        ? `These arguments fit more than one version of ${tool.name}.`
        : `The call does not say which version of ${tool.name} it is for.`,
      hint:
        isStable && directory.pins
          ? instead
          : `Give the ${key} that the arguments were written for. ${instead}`,
    };
    return missing(directory, tool, fields);
  }

  /** A call with no tag fits `route`, which needs one, and not the untagged major. */
  forgottenTag(directory: Directory, route: Route): Failed {
    const tag = statement(directory, route);
    return missing(directory, route.owner, {
      message: `These arguments are those of ${route.owner.name} with ${tag}, but the call does not say so.`,
      hint: route.serving
        ? `Send the call again with ${tag}.`
        : `That form is not available. ${this.#instead(directory, route.owner)}`,
    });
  }

  /** A call with no tag fits two majors, and would reach the handler differently in each. */
  twoMeanings(directory: Directory, assumed: Route, rival: Route): Failed {
    const [own, other] = [statement(directory, assumed), statement(directory, rival)];
    const hint =
      rival.major < assumed.major
        ? `Send the call again with ${other} if it follows the schema that is listed now.`
        : `Send the call again with ${other} if the schema that you were given has that, or with ${own} if it has no such argument.`;
    return missing(directory, assumed.owner, {
      message: `These arguments fit more than one version of ${assumed.owner.name}, and mean something else in each.`,
      hint,
    });
  }

  /** `stated` is not a version that `tool` ever had. */
  unknownVersion(directory: Directory, tool: ToolRoutes, stated: unknown): Failed {
    const version = typeof stated === "number" && Number.isInteger(stated) ? stated : undefined;
    const isStable = directory.scheme === "stable";
    const key = isStable ? tagKeyOf(tool.entry) : "schema_version";
    const message =
      version === undefined
        ? `${key} must be a whole number.`
        : `${tool.name} has no ${isStable ? key : "version"} ${version}.`;
    return this.#wrongVersion(directory, tool, version, message);
  }

  /** Two parts of one call, such as its name and its `schema_version`, name different versions. */
  disagreement(directory: Directory, tool: ToolRoutes, message: string): Failed {
    return this.#wrongVersion(directory, tool, undefined, message);
  }

  notPinned(directory: Directory, route: Route, pin: Route): Failed {
    const other = directory.scheme === "stable" ? `${tagKeyOf(pin.owner.entry)} ` : "v";
    const message = `This run uses ${labelFor(directory, pin)}, not ${other}${route.version}.`;
    return this.#wrongVersion(directory, route.owner, route.version, message);
  }

  /** The routing table does not admit calls sent in this version. */
  closed(directory: Directory, route: Route): Failed {
    const { id, owner, row } = route;
    if (owner.removed !== undefined) return this.removed(owner, id.version);
    const label = labelFor(directory, route);
    const subject = this.#isPinConfusable(directory, owner)
      ? `This version of ${owner.name}`
      : label;
    const instead = this.#instead(directory, owner) + this.#splitOff(directory, route);
    const common = {
      supported_versions: supportedFor(directory, owner),
      migration_url: row.migration_url,
    };
    if (!isServed(row.status)) {
      const state = row.status === "shadow" ? "is not available yet" : "is no longer available";
      const successor = row.status === "shadow" ? undefined : this.#offered(directory, owner);
      const next = successor && labelFor(directory, successor);
      const replaced = next && next !== label ? ` Its replacement is ${next}.` : "";
      return failed("unknown_schema_version", id, {
        message: `${subject} ${state}.${replaced}`,
        hint: instead,
        replaced_by: successor?.owner === owner ? undefined : successor?.owner.name,
        ...common,
      });
    }
    const isTemporary = row.killed === "temporary";
    return failed("schema_version_killed", id, {
      http_status: isTemporary ? 409 : 410,
      retryable: isTemporary,
      message: `${subject} is switched off ${isTemporary ? "for now" : "for good"}, so the call was not run.`,
      hint: `${isTemporary ? "It may return, but do not retry at once." : "Do not retry."} ${instead}`,
      ...common,
    });
  }

  #wrongVersion(
    directory: Directory,
    tool: ToolRoutes,
    version: number | undefined,
    message: string,
  ): Failed {
    const pin = directory.pins?.get(tool);
    return failed(
      "unknown_schema_version",
      { tool: tool.name, version },
      {
        message,
        hint: this.#instead(directory, tool),
        supported_versions: supportedFor(directory, tool, pin),
      },
    );
  }

  #unavailableTool(directory: Directory, tool: ToolRoutes): Failed {
    const successors = this.#successors(directory, tool);
    // In a line of replacements, a run may hold one before the last.
    const replacement = successors.find((each) => directory.pins?.has(each)) ?? successors.at(-1);
    const state = directory.pins ? "is not one of this run's tools" : "no longer exists";
    const replaced = replacement ? ` It was replaced by ${replacement.name}.` : "";
    const route = this.#alternative(directory, tool);
    const names = directory.offered().map((offered) => directory.nameOf(offered));
    return failed(
      "unknown_tool",
      { tool: tool.name },
      {
        message: `${tool.name} ${state}.${replaced}`,
        hint: route
          ? `Call ${spelling(directory, route)}.${this.#splitOff(directory, [...tool.routes.values()][0])}`
          : choose(names),
        replaced_by: replacement?.name,
      },
    );
  }

  /** The tools that replace `tool`, except one that the run pins below the replacing version. */
  #successors({ pins }: Directory, tool: ToolRoutes): ToolRoutes[] {
    return this.routes
      .successorsOf(tool)
      .filter(({ successor, from }) => (pins?.get(successor)?.version ?? from) >= from)
      .map(({ successor }) => successor);
  }

  /** The version that does `tool`'s job for this caller now, if any does. */
  #alternative(directory: Directory, tool: ToolRoutes): Route | undefined {
    const { pins } = directory;
    if (pins === undefined) return this.#offered(directory, tool);
    const line = [tool, ...this.#successors(directory, tool)];
    return line.map((each) => pins.get(each)).find((pin) => pin?.serving !== undefined);
  }

  /** What new callers of `tool` should use, unless that is a replacement which this agent lacks. */
  #offered(directory: Directory, tool: ToolRoutes): Route | undefined {
    const offered = this.routes.offeredFor(tool);
    const isOpen = offered && (directory.pins || directory.find(directory.nameOf(offered)));
    return isOpen ? offered : tool.default;
  }

  /** After a split, the next version does only part of what `from` did. This says where the rest went. */
  #splitOff(directory: Directory, from: Route | undefined): string {
    const next = from && this.#alternative(directory, from.owner);
    const names = this.routes.splitsBetween(from, next).flatMap((tool) => {
      const route = tool.removed === undefined ? this.#alternative(directory, tool) : undefined;
      const name = route && route !== next ? directory.nameOf(route) : undefined;
      return name !== undefined && directory.find(name) ? [name] : [];
    });
    if (names.length === 0) return "";
    return ` The tool was split, so this call may belong to ${listOf([...new Set(names)], quote, "or")} instead.`;
  }

  #instead(directory: Directory, tool: ToolRoutes): string {
    const route = this.#alternative(directory, tool);
    if (route !== undefined) return callTo(directory, route);
    const offered = this.#offered(directory, tool);
    const goOn = "Go on without this tool, or tell the user.";
    if (offered === undefined) return goOn;
    const other = this.#isPinConfusable(directory, tool)
      ? "another version of it"
      : labelFor(directory, offered);
    return `${goOn} A new run can use ${other}.`;
  }

  /** Under `stable`, the pin and the version that new runs get have one label if they share a major. */
  #isPinConfusable(directory: Directory, tool: ToolRoutes): boolean {
    const [pin, offered] = [directory.pins?.get(tool), this.#offered(directory, tool)];
    if (pin === undefined || offered === undefined || pin.serving !== undefined) return false;
    return labelFor(directory, pin) === labelFor(directory, offered);
  }
}

function unavailableForNow(pin: VersionId): Failed {
  return failed("unknown_schema_version", pin, {
    http_status: 409,
    retryable: true,
    message: `${pin.tool} is not available to this run for now, so the call was not run.`,
    hint: "It may return, but do not retry at once. Go on without this tool, or tell the user.",
  });
}

function missing(
  directory: Directory,
  tool: ToolRoutes,
  fields: { message: string; hint: string },
): Failed {
  const pin = directory.scheme === "stable" ? directory.pins?.get(tool) : undefined;
  const supported_versions = supportedFor(directory, tool, pin);
  return failed("missing_schema_version", { tool: tool.name }, { ...fields, supported_versions });
}

function choose(names: string[]): string {
  return names.length === 0 ? "No tool is available." : `Call ${listOf(names, quote, "or")}.`;
}
