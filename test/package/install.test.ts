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
    await must(`npm init -y && npm install ${JSON.stringify(sources[source])}`, app);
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
    expect([...new Set(packages)].toSorted()).toEqual([
      "ajv-formats",
      "fastest-levenshtein",
      "toolpin",
    ]);
    expect(Object.keys(metafile.inputs).filter((file) => file.includes("/generator/"))).toEqual([]);
    expect(outputFiles[0].text).not.toMatch(/\beval\(|new Function\(/);
  });
});

test("the tutorial works as written, from the tarball in an empty folder", async () => {
  const app = join(home, "tutorial");
  fs.mkdirSync(app);
  const page = fs.readFileSync(join(repository, "docs/tutorial.md"), "utf8");
  let printed = "";
  for (const [, language, block] of page.matchAll(/^```(\w+)\n([^]*?)^```$/gm)) {
    const lines = block.trimEnd().split("\n");
    const file = join(app, lines[0].replace(/^(\/\/|---) /, ""));
    if (language === "ts") {
      fs.writeFileSync(file, block);
    } else if (language === "diff") {
      const side = (sign) =>
        lines
          .slice(1)
          .flatMap((line) => (line[0] === sign ? line.slice(1) : []))
          .join("\n");
      expect(fs.readFileSync(file, "utf8")).toContain(side("-"));
      fs.writeFileSync(
        file,
        fs.readFileSync(file, "utf8").replace(side("-"), () => side("+")),
      );
    } else if (language === "sh") {
      const script = block.replace(/path\/to\/\S+/, sources.tarball);
      const outcome = await run("bash", ["-e", "-c", script], app, { NO_COLOR: "1" });
      expect(outcome.code, `${block}${outcome.output}`).toBe(block.includes("# fails") ? 1 : 0);
      printed = outcome.output;
    } else {
      for (const line of lines) expect(printed).toContain(line);
    }
  }
  expect(printed).toContain("[4h]");
});
