// Draws docs/dashboard.png: the example project after 45 days of simulated traffic.
// Usage: node scripts/dashboard.js <path of chromium>
import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { fleetProject } from "../dist/generator/commands/fleet/open.js";
import { findTarget, route } from "../dist/generator/commands/fleet/route.js";
import { loadProject } from "../dist/generator/load/project.js";
import { sqliteStore } from "../dist/runtime/integrations/sqlite.js";
import { StoreLink } from "../dist/runtime/store/link.js";
import { DAY, HOUR } from "../dist/runtime/core/time.js";

const DAYS = 45;
const RELEASE_DAY = 20;
const fading = (day, pace) => Math.min(1, Math.exp((RELEASE_DAY - day) / pace));

// Tool, old version, new version, agent, calls an hour, and the share still on the old version.
const TRAFFIC = [
  ["create_ticket", 1, 2, "support", 40, (day) => fading(day, 1.5)],
  ["create_ticket", 1, 2, "billing", 15, (day) => fading(day, 7)],
  ["get_order", 1, 2, "support", 90, (day) => (day < 9 ? 0.2 : 0)],
  ["search_docs", 2, 3, "research", 120, (day) => fading(day, 3)],
  ["search_docs", 2, 3, "support", 45, () => 1],
  ["send_invoice", 1, 2, "billing", 8, (day) => fading(day, 4)],
];

let seed = 1;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;

const folder = mkdtempSync(join(tmpdir(), "toolpin-dashboard-"));
const [file, page] = [join(folder, "fleet.db"), join(folder, "fleet.html")];
const project = fleetProject((await loadProject(process.cwd())).project);
const store = sqliteStore(file);
const start = Date.now() - DAYS * DAY;
let now = start;
Date.now = () => now;
const storeTiming = { flushIntervalMs: HOUR, pollIntervalMs: 0 };
const link = new StoreLink(project, { store, storeTiming }, { onRouting() {}, onEvent() {} });

async function setStatus(status) {
  for (const target of ["create_ticket@1", "search_docs@2", "send_invoice@1"]) {
    await route(project, store, { ...findTarget(project, target), row: { status }, by: "release" });
  }
}

async function oneRun(tool, version, agent, mismatchRate) {
  const bundle = { id: `${tool}${version}`, pins: { [tool]: version }, checkpoint: {} };
  const lease = await link.openLease(bundle, agent);
  const counter = link.counter(tool, version, agent);
  const mistaken = random() < mismatchRate;
  const outcomes = mistaken
    ? ["schema_mismatch", ...(random() < 0.9 ? [undefined] : [])]
    : [undefined];
  for (const error of outcomes) {
    counter.begin(lease);
    counter.end(error, lease);
  }
  if (random() > 0.002) lease.end();
}

await setStatus("active");
for (let hour = 1; hour <= DAYS * 24; hour++) {
  await link.flush();
  now = start + hour * HOUR;
  const day = hour / 24;
  if (day === RELEASE_DAY) await setStatus("deprecated");
  for (const [tool, older, newer, agent, rate, oldShare] of TRAFFIC) {
    for (let left = rate * (Math.floor(day) % 7 > 4 ? 0.75 : 1); left > 0; left--) {
      const isOld = random() < oldShare(day);
      await oneRun(tool, isOld ? older : newer, agent, isOld ? 0.04 : 0.012);
    }
  }
}
await link.flush();

const status = ["dist/generator/cli/bin.js", "status", "--store", file, "--html", page];
execFileSync(process.execPath, status, { stdio: "inherit" });
await link.close();
const browser = await chromium.launch({ executablePath: process.argv[2] });
const tab = await browser.newPage({ viewport: { width: 1200, height: 800 } });
await tab.goto(pathToFileURL(page).href);
const second = await tab.locator("section").nth(1).boundingBox();
const clip = { x: 0, y: 0, width: 1200, height: second.y + second.height + 12 };
await tab.screenshot({ path: "docs/dashboard.png", fullPage: true, clip });
await browser.close();
