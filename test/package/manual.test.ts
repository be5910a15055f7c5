// The three ways in, each followed as written from the tarball in an empty folder.
import * as fs from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { followPage } from "./follow-page.js";
import { home, pack } from "./installed.js";

let tarball;
beforeAll(async () => {
  tarball = await pack();
});

test.each([
  ["tutorial", "[4h] VPN is down"],
  ["adopting", "Results for old"],
  ["proxy", "Published search@2"],
])("docs/%s.md works as written", async (page, ending) => {
  const folder = join(home, page);
  fs.mkdirSync(folder);
  expect(await followPage(`docs/${page}.md`, folder, tarball)).toContain(ending);
});
