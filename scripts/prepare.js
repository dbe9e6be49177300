// Builds the package when npm installs it from a checkout or a git URL, or packs it.
import { execFileSync, execSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { npm_config_global: global, npm_config_global_prefix: prefix } = process.env;
const isNpmsClone = /_cacache.tmp.git-clone[^\\/]*$/.test(process.cwd());
const isGlobalFromGit = isNpmsClone && global === "true";

// For `npm install --global GIT-URL`, which pre-commit also uses, npm passes --global on to the install that should
// bring the build's tools, so they never arrive. `npm ci --omit=dev` leaves them out too.
if (!existsSync("node_modules/esbuild")) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_config_(global|prefix|location|omit|dry.run)$/i.test(name)),
  );
  execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error", {
    env,
    stdio: ["ignore", 2, 2],
  });
}

// The same stray install also links npm's temporary clone into the global folder. The package would be unpacked
// through that link, and deleted with the clone, so the link gives way to the directory that npm had made there.
if (isGlobalFromGit && prefix) {
  const target = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules/resource-lint");
  if (existsSync(target) && lstatSync(target).isSymbolicLink() && realpathSync(target) === realpathSync(".")) {
    unlinkSync(target);
    mkdirSync(target);
  }
}

// npm prepares its clone when it installs there and again when it packs it, and nothing changes in between.
if (!(isNpmsClone && existsSync("dist"))) {
  // No program imports a global package, so it needs no type declarations.
  const flags = isGlobalFromGit || process.argv.includes("--no-types") ? ["--no-types"] : [];
  execFileSync(process.execPath, ["--max-semi-space-size=64", "scripts/build.js", ...flags], { stdio: "inherit" });
}
