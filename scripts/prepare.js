// Builds the package when npm installs it from a checkout or a git URL, or packs it.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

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
await import("./build.js");
