// Lints random chip patterns against one pool for each model, and asks libstdc++'s std::regex the same questions.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { lint } from "../../dist/index.js";
import { MODELS, samplePatterns } from "./patterns.js";

function askOracle(patterns, directory) {
  const program = join(directory, "oracle");
  execFileSync(process.env.CXX ?? "g++", ["-O1", "-o", program, fileURLToPath(new URL("oracle.cpp", import.meta.url))]);
  const input = patterns.map((pattern) => `${[pattern, ...MODELS].map((text) => `NPU/${text}`).join("\t")}\n`).join("");
  const [version, ...answers] = execFileSync(program, { input, encoding: "utf8", maxBuffer: 1 << 28 }).split("\n");
  return { version, answers };
}

/** For each pattern, in the oracle's notation: "refused", or a digit for each model. */
async function askLinter(patterns, cwd) {
  const workers = MODELS.map((name) => ({ name, resources: { [`NPU/${name}/count`]: 1 } }));
  writeFileSync(join(cwd, "workers.yaml"), `workers: ${JSON.stringify(workers)}\n`);
  // No replicas are wanted, so that the requests are not also packed together.
  const requestFor = (pattern) => ({ replicas: 0, custom_resources: { [`NPU/${pattern}/count`]: 1 } });
  const lines = patterns.map((pattern) => JSON.stringify(requestFor(pattern)));
  writeFileSync(join(cwd, "requests.json"), `[${lines.join(",\n")}]\n`);
  const { findings, requests } = await lint({ cwd, paths: ["workers.yaml", "requests.json"], config: false });
  const refused = new Set(
    findings.filter(({ message }) => message.includes("does not compile")).map(({ line }) => line),
  );
  const byLine = new Map(requests.map((request) => [request.line, request]));
  return patterns.map((_, index) => {
    const { verdict, pools } = byLine.get(index + 1);
    if (refused.has(index + 1)) return "refused";
    return verdict === "unknown" ? verdict : MODELS.map((model) => Number(pools.includes(model))).join("");
  });
}

export async function compare({ cases, seed }) {
  const directory = mkdtempSync(join(tmpdir(), "resource-lint-regex-"));
  try {
    const patterns = [...new Set(samplePatterns(cases * 2, seed))].slice(0, cases);
    const { version, answers } = askOracle(patterns, directory);
    const ours = await askLinter(patterns, directory);
    // Where std::regex itself gives no answer in time, there is nothing to compare with.
    const results = patterns
      .map((pattern, index) => ({ pattern, engine: answers[index], linter: ours[index] }))
      .filter(({ engine }) => engine !== "slow");
    return { version, total: results.length, disagreements: results.filter(({ engine, linter }) => engine !== linter) };
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
