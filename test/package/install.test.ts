// toolpin as a user gets it: installed by npm into an empty folder outside the checkout.
import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { beforeAll, describe, expect, test } from "vitest";
import { repository, run } from "../support/scratch.js";
import { home, must, pack, pinned } from "./installed.js";

const sources = { tarball: "", git: `git+${pathToFileURL(repository).href}` };

beforeAll(async () => {
  sources.tarball = await pack();
  sources.git += `#${(await must("git rev-parse HEAD", repository)).trim()}`;
});

test("publint and arethetypeswrong accept the tarball", async () => {
  await must(`npx publint run --strict ${JSON.stringify(sources.tarball)}`, repository);
  await must(`npx attw --profile esm-only ${JSON.stringify(sources.tarball)}`, repository);
});

describe.each(["tarball", "git"])("installed from %s", (source) => {
  const app = join(home, source);

  test("init and gen work with nothing else installed", async () => {
    fs.mkdirSync(app);
    await must(`npm init -y && npm install -D ${JSON.stringify(sources[source])}`, app);
    expect(await must("npx toolpin init && npm run gen", app)).toContain("in generated/");
  });

  test("the result passes strict tsc and vitest", async () => {
    await must(`npm install -D '${pinned("typescript")}' '${pinned("vitest")}'`, app);
    // A tool has tests once it has a step.
    await must("npx toolpin publish", app);
    const sample = join(app, "definitions/create_ticket/tool.ts");
    fs.writeFileSync(sample, fs.readFileSync(sample, "utf8").replace("support", "help"));
    await must("npm run gen", app);
    for (const [module, moduleResolution] of [
      ["nodenext", "nodenext"],
      ["preserve", "bundler"],
    ]) {
      const compilerOptions = {
        strict: true,
        noEmit: true,
        skipLibCheck: true,
        target: "es2022",
        module,
        moduleResolution,
      };
      fs.writeFileSync(join(app, "tsconfig.json"), JSON.stringify({ compilerOptions }));
      await must("npx tsc", app);
    }
    expect(await must("npx vitest run", app)).toMatch(/Tests +\d+ passed/);
  });

  test("require loads it", async () => {
    expect(await must(`node -p 'typeof require("toolpin").defineTool'`, app)).toBe("function\n");
  });

  test("an application's bundle holds no generator package and no node: module", async () => {
    const { metafile, outputFiles } = await build({
      entryPoints: ["generated/index.ts"],
      absWorkingDir: app,
      bundle: true,
      write: false,
      metafile: true,
      format: "esm",
      platform: "browser",
    });
    const packages = Object.keys(metafile.inputs).flatMap(
      (file) => /node_modules\/([^/]+)/.exec(file)?.[1] ?? [],
    );
    expect(new Set(packages)).toEqual(new Set(["toolpin"]));
    expect(Object.keys(metafile.inputs).filter((file) => file.includes("/generator/"))).toEqual([]);
    expect(outputFiles[0].text).not.toMatch(/\beval\(|new Function\(/);
  });

  test("the runtime-only copy serves calls, with SQLite and no build tool", async () => {
    await must("npm pkg set type=module && npm install libsql", app);
    await expectToShip(app, "package-lock.json", "npm ci --omit=dev");
  });
});

test("with pnpm, the runtime-only copy serves calls too", async () => {
  const app = join(home, "pnpm");
  const pnpm = join(repository, "node_modules/.bin/pnpm");
  fs.mkdirSync(app);
  fs.writeFileSync(join(app, "package.json"), '{ "type": "module" }');
  fs.writeFileSync(join(app, ".npmrc"), "update-notifier=false");
  await must(`${pnpm} add -D ${JSON.stringify(sources.tarball)} && ${pnpm} add libsql`, app);
  await must(`${pnpm} exec toolpin init && ${pnpm} run gen`, app);
  await expectToShip(app, "pnpm-lock.yaml", `${pnpm} install --prod --frozen-lockfile`);
});

/** Takes the steps of the Dockerfile in docs/deploying.md, and calls a tool in the result. */
async function expectToShip(app: string, lockfile: string, install: string) {
  const image = `${app}-image`;
  fs.writeFileSync(
    join(app, "server.js"),
    `import { sqliteStore } from "toolpin/sqlite";
    import { createToolbox } from "./generated/index.js";
    const handlers = { create_ticket: ({ title }) => title };
    const toolbox = createToolbox({ handlers, store: sqliteStore("fleet.db") });
    const ticket = { title: "VPN", details: "Down", priority: "high" };
    const { result } = await toolbox.dispatch({ name: "create_ticket", arguments: ticket });
    console.log(result, await toolbox.close());`,
  );
  await build({
    absWorkingDir: app,
    entryPoints: ["server.js"],
    outdir: image,
    bundle: true,
    format: "esm",
    packages: "external",
  });
  await must(`node_modules/.bin/toolpin copy-runtime ${app}-runtime`, app);
  await must(`cp package.json ${lockfile} ${image}`, app);
  await must(`${install} && cp -R ${app}-runtime/. .`, image);

  expect(await must("node server.js", image)).toBe("VPN true\n");
  // libsql is the application's own choice, so only what toolpin brings is weighed.
  expect(parseInt(await must("du -sk node_modules/toolpin", image))).toBeLessThan(1500);
  const { dependencies, peerDependencies } = JSON.parse(
    fs.readFileSync(join(repository, "package.json"), "utf8"),
  );
  const manifests = await must("find node_modules -name package.json", image);
  const brought = Object.keys({ ...dependencies, ...peerDependencies }).filter((name) =>
    manifests.includes(`node_modules/${name}/package.json`),
  );
  expect(brought).toEqual(["libsql"]);
  expect(await run("npm", ["run", "gen"], image)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("with its dev dependencies installed"),
  });
}
