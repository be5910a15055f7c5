// Which schema library new definitions are written in. toolpin installs none.
import { dirname, join } from "node:path";
import { isJsonObject, own, type JsonObject } from "../../../runtime/core/json.js";
import { isFile } from "../../support/files.js";
import { readJson } from "../../support/json-file.js";

const LIBRARIES = [
  { name: "@sinclair/typebox", versions: /^0\.34\./ },
  { name: "zod", versions: /^4\./ },
  { name: "typebox", versions: /^1\./ },
] as const;

type Library = (typeof LIBRARIES)[number]["name"];

/** One that is installed, and by preference in package.json. With none, schemas are plain JSON. */
export function projectLibrary(root: string): Library | undefined {
  const installed = LIBRARIES.filter(({ name, versions }) =>
    versions.test(installedVersion(root, name)),
  );
  const { dependencies, devDependencies } = manifestIn(root);
  const declared = installed.find(({ name }) =>
    [dependencies, devDependencies].some((list) => isJsonObject(list) && own(list, name)),
  );
  return (declared ?? installed[0])?.name;
}

/** `require.resolve` would also search NODE_PATH, where pnpm puts what the project cannot import. */
export function installedVersion(folder: string, name: string): string {
  const { version } = manifestIn(join(folder, "node_modules", name));
  if (typeof version === "string") return version;
  return dirname(folder) === folder ? "" : installedVersion(dirname(folder), name);
}

function manifestIn(folder: string): JsonObject {
  const manifest = isFile(folder, "package.json") ? readJson(folder, "package.json") : {};
  return isJsonObject(manifest) ? manifest : {};
}
