// `npm test` needs only Node, so it leaves out the *.peers.ts files beside this one, and says so.
import { test } from "vitest";

process.stderr.write(
  "Skipped the proxy against real MCP servers and the conformance suite: they need Python and Go. Run npm run test:peers.\n",
);

test.todo("the proxy against real MCP servers: npm run test:peers");
