import { ToolpinError, type ToolpinErrorCode } from "../toolpin-error.js";

/** Loads an optional peer dependency, or says how to install it. */
export async function importPeer<T>(
  name: string,
  load: () => Promise<T>,
  code: ToolpinErrorCode = "store_unavailable",
): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    const message = `The optional package "${name}" could not be loaded. Run npm install ${name}.`;
    throw new ToolpinError(code, message, { cause });
  }
}
