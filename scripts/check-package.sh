#!/usr/bin/env bash
# Installs the packed tarball outside the checkout, and tries the command, the library and its types there.
# With an argument, such as a git URL, it installs that instead.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [ $# -eq 0 ]; then
  (cd "$root" && npm pack --silent --pack-destination "$scratch" >/dev/null)
  set -- "$scratch"/resource-lint-*.tgz
fi
cd "$scratch"
echo '{"private": true, "type": "module"}' >package.json
npm install --no-audit --no-fund --loglevel=error "$1"
cp -R "$root/fixtures/examples/cluster" "$root/fixtures/examples/packing" .

npx --no-install resource-lint cluster
npx --no-install resource-lint explain unplaceable | grep -q Fails
npx --no-install resource-lint simulate packing --format json >report.json || [ $? -eq 1 ]
grep -q '"placement"' report.json

cat >use.ts <<'TS'
import { lint, simulate, type Verdict } from "resource-lint";

const verdicts: Verdict[] = (await lint({ paths: ["cluster"] })).requests.map(({ verdict }) => verdict);
const { placement } = await simulate({ paths: ["cluster"] });
if (verdicts.length === 0 || placement.verdict !== "feasible") throw new Error("the library gave a wrong result");
// @ts-expect-error -- the types must be real, not `any`
export const wrong: number = placement.verdict;
TS
"$root/node_modules/.bin/tsc" --strict --module nodenext --target es2022 use.ts
node use.js
node --input-type=commonjs -e 'require("resource-lint").lint({ paths: ["cluster"] })'
echo "The package works outside the checkout."
