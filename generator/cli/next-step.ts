import { installedVersion } from "../commands/init/library.js";

/**
 * The line that names the commands to run next. Where the project lacks toolpin, it begins with
 * installing it, since `npx toolpin` would fetch an unrelated package of that name from npm.
 */
export function nextStep(root: string, commands: string): string {
  return installedVersion(root, "toolpin") === ""
    ? `Next: npm install <toolpin's tarball or git URL>, then ${commands}`
    : `Next: ${commands}`;
}
