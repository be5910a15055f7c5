// Preloaded into the CLI. It counts the changes to the disk, and before number STOP_AT it kills the
// process or, with STOP_BY=full, fills the disk. Paths that match SKIP are not counted.
import fs from "node:fs";
import { createRequire, syncBuiltinESMExports } from "node:module";

const { STOP_AT, STOP_BY, SKIP = "^$" } = process.env;
const { writeFileSync } = fs;
let count = 0;

function stopBefore(holder, name, isCounted, begin = () => {}) {
  const original = holder[name];
  holder[name] = function (...args) {
    if (!isCounted.apply(this, args) || ++count < Number(STOP_AT))
      return original.apply(this, args);
    begin(...args);
    if (STOP_BY !== "full") process.kill(process.pid, "SIGKILL");
    throw Object.assign(new Error("ENOSPC: no space left on device"), { syscall: "write" });
  };
}

const isPath = (path) => typeof path === "string" && !new RegExp(SKIP).test(path);
stopBefore(fs, "writeFileSync", isPath, (path, text) => writeFileSync(path, text.slice(0, 9)));
if (STOP_BY !== "full") {
  for (const name of ["renameSync", "rmSync", "rmdirSync"]) stopBefore(fs, name, isPath);
  stopBefore(fs.promises, "rename", isPath);
}
syncBuiltinESMExports();

// SQLite writes from native code, so its statements are counted.
if (process.argv.includes("route")) {
  const { prototype } = createRequire(import.meta.url)("libsql");
  const writes = (sql) => /^\s*(create|insert|update|delete|commit|pragma \w+ ?=)/i.test(sql);
  stopBefore(prototype, "exec", writes);
  const { prepare } = prototype;
  prototype.prepare = function (sql) {
    const statement = prepare.call(this, sql);
    for (const name of ["run", "get", "all"]) stopBefore(statement, name, () => writes(sql));
    return statement;
  };
}
