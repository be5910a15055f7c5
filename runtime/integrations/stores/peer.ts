import { ToolpinError } from "../../toolpin-error.js";

/** Loads an optional peer dependency, or says how to install it. */
export async function importPeer<T>(name: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    throw new ToolpinError(
      "store_unavailable",
      `This store needs the "${name}" package, which could not be loaded. Run npm install ${name}.`,
      { cause },
    );
  }
}
