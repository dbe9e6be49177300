// Installs the packages of tools/, at their locked versions, unless they are there.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const read = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {});
const { packages } = read("package-lock.json");
const isCurrent = (folder) => read(`${folder}/package.json`).version === packages[folder].version;

if (!Object.keys(packages.tools.devDependencies).every((name) => isCurrent(`node_modules/${name}`))) {
  const flags = "--include=dev --no-save --ignore-scripts --no-audit --no-fund --loglevel=error";
  execSync(`npm install --workspaces --include-workspace-root ${flags}`, { stdio: ["ignore", 2, 2] });
}
