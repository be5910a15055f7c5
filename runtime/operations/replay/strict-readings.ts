// A recording does not say which renderer listed its tools, and their strict modes differ.
import type { LinkedVersion } from "../../call/index.js";
import type { Format } from "../../core/catalog.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { findUnsupported, RENDERER, renderTools, type Undo } from "../../providers/index.js";

const RENDERERS = Array.from({ length: RENDERER }, (_, index) => RENDERER - index);

export class StrictReadings {
  readonly #renderers: number[];
  readonly #undos = new Map<string, (Undo | undefined)[]>();

  /** With no `renderer`, a call may be from any. Throws `invalid_options`. */
  constructor(renderer: number | undefined) {
    if (renderer !== undefined && !RENDERERS.includes(renderer)) {
      const message = `renderer must be a number from 1 to ${RENDERER}, not ${renderer}.`;
      throw new ToolpinError("invalid_options", message);
    }
    this.#renderers = renderer === undefined ? RENDERERS : [renderer];
  }

  /** One for each renderer, newest first; `undefined` where it changed nothing. */
  undosOf({ tool, version, contract }: LinkedVersion, format: Format): (Undo | undefined)[] {
    const key = JSON.stringify([format, tool, version]);
    const shown = [{ name: "tool", tool, version, contract }];
    const undos =
      this.#undos.get(key) ??
      this.#renderers.map((renderer) => {
        const options = { strict: true, renderer };
        if (findUnsupported(format, shown, options).length > 0) return undefined;
        return renderTools(format, shown, options).undo.get("tool");
      });
    this.#undos.set(key, undos);
    return undos;
  }
}
