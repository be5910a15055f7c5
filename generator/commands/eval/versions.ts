// The project's versions, and reading a case's calls in them as replay does.
import {
  Failed,
  type Link,
  type LinkedVersion,
  type ValidCall,
} from "../../../runtime/call/index.js";
import type { Catalog } from "../../../runtime/core/catalog.js";
import {
  CallReader,
  type RecordedCall,
  type RecordedResult,
} from "../../../runtime/operations/replay/index.js";
import { RENDERER } from "../../../runtime/providers/index.js";

export class Versions {
  /** For calls in the plain spelling. Every version here is one of this reader's. */
  readonly reader: CallReader;
  readonly #strictReader: CallReader | undefined;

  /** `agent` gives the version of a call that names none. */
  constructor(
    readonly catalog: Catalog,
    agent: string | undefined,
  ) {
    this.reader = new CallReader(catalog, { agent, strict: false });
    this.#strictReader = catalog.strict
      ? new CallReader(catalog, { agent, format: "openai-chat", renderer: RENDERER })
      : undefined;
  }

  /** Oldest first, without the pruned ones. */
  of(tool: string): LinkedVersion[] {
    return this.reader.versionsOf(tool);
  }

  find(tool: string | undefined, number: number | undefined): LinkedVersion | undefined {
    return tool === undefined ? undefined : this.of(tool).find(({ version }) => version === number);
  }

  /** A call from a case. In a strict project it may also be spelt as strict mode has it. */
  accept(call: RecordedCall, result?: RecordedResult): ValidCall | Failed {
    const plain = this.reader.accept(call, result);
    const strict = plain instanceof Failed ? this.#strictReader?.accept(call, result) : undefined;
    if (strict === undefined || strict instanceof Failed) return plain;
    const version = this.find(strict.from.tool, strict.from.version);
    return version === undefined ? plain : { ...strict, from: version, at: version };
  }
}

/** Each series of steps by which a call in `from` can reach `to`, through any branch of a split. */
export function waysUp(from: LinkedVersion, to: LinkedVersion): Link[][] {
  if (from === to) return [[]];
  const links = from.next === undefined ? [] : [from.next, ...(from.next.branches ?? [])];
  return links.flatMap((link) => waysUp(link.to, to).map((rest) => [link, ...rest]));
}
