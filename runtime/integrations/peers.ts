// package.json gives optional peers wide ranges, so that one which toolpin never loads cannot fail an
// install. Each integration therefore checks its own peer when it is used.
import { ToolpinError } from "../core/toolpin-error.js";

type Requirement = {
  /** What the application called, such as `redisStore`. */
  user: string;
  peer: string;
  oldest: string;
};

/** `isRecent` tests for a feature, since a bundled peer has no package.json to read. */
export function requirePeer(isRecent: boolean, { user, peer, oldest }: Requirement): void {
  if (isRecent) return;
  throw new ToolpinError(
    "invalid_options",
    `${user} needs ${peer} ${oldest} or later, and an older one is installed. Run npm install ${peer}@latest.`,
  );
}
