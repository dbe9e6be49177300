// Random Bash scripts and Makefiles that carry the variable N to one worker's command. `a` and `b` are random numbers.
import fc from "fast-check";

const WORKER = "dask worker s:8786 --resources";

/** Statements that may change N. `yes_` and `no_` are programs that succeed and fail, and `pick` prints its argument. */
const BASH_STEPS = [
  ({ a }) => `N=${a}`,
  ({ a }) => `export N="${a}"`,
  ({ a }) => `declare N=${a}`,
  ({ a, v }) => `${v}=${a}; N=$${v}`,
  ({ a, v }) => `${v}=${a}; P${v}=${v}; N=\${!P${v}}`,
  ({ a, v }) => `declare -n ${v}=N; ${v}=${a}`,
  ({ a, v }) => `declare -i ${v}=${a}; ${v}+=2; N=$${v}`,
  ({ a, b, v }) => `${v}=(${a} ${b}); N=\${${v}[1]}`,
  ({ a, b, v }) => `${v}=(${a}); ${v}[3]=${b}; N=\${${v}[-1]}`,
  ({ a, b, v }) => `${v}=(${a} ${b}); ${v}+=(x); N=\${#${v}[@]}`,
  ({ a, b, v }) => `declare -A ${v}=([s]=${a} [l]=${b}); K=l; N=\${${v}[$K]}`,
  ({ a, v }) => `${v}=gpu-${a}.x; ${v}=\${${v}#*-}; N=\${${v}%%.*}`,
  ({ a, v }) => `${v}=x${a}y; N=\${${v}//[a-z]/}`,
  ({ a, v }) => `${v}=ab${a}c; N=\${${v}:2:1}`,
  ({ a, v }) => `${v}=; N=\${${v}:-${a}}`,
  ({ a }) => `N=\${N:+${a}}`,
  ({ a }) => `unset N; : "\${N:=${a}}"`,
  ({ a }) => `N=$((N + ${a}))`,
  ({ a, b }) => `N=$(( $N > ${a} ? ${a} : ${b} ))`,
  ({ a }) => `((N += ${a}))`,
  () => "((N++))",
  ({ a }) => `let "N = N % 5 + ${a}"`,
  ({ a }) => `: $((N = ${a}))`,
  ({ a }) => `N=$(expr $N + ${a})`,
  ({ a }) => `N=$(echo ${a})`,
  ({ a }) => `N=\`pick ${a}\``,
  ({ a }) => `read -r N <<< ${a}`,
  ({ a, b }) => `IFS=: read -r _ N <<< "${a}:${b}"`,
  ({ a }) => `read N < <(pick ${a})`,
  ({ a }) => `echo ${a} | read N`,
  ({ a }) => `printf -v N %d ${a}`,
  ({ a, v }) => `mapfile -t ${v} <<< ${a}; N=\${${v}[0]}`,
  ({ a }) => `eval "N=${a}"`,
  ({ a, v }) => `${v}=N; eval "$${v}=${a}"`,
  ({ a }) => `eval "$(pick N=${a})"`,
  ({ a }) => `export $(pick N=${a})`,
  ({ a, v }) => `${v}=N=${a}; export "$${v}"`,
  ({ a }) => `N=${a} pick 1 > /dev/null`,
  ({ a, b }) => `set -- ${a} ${b}; shift; N=$1`,
  ({ a }) => `set -- --n ${a} -v; while [ $# -gt 0 ]; do case $1 in --n) N=$2; shift 2;; *) shift;; esac; done`,
  ({ a }) => `set -- -n ${a}; OPTIND=1; while getopts n: o; do N=$OPTARG; done`,
  ({ a, v }) => `${v}() { N=$1; }; ${v} ${a}`,
  ({ a, v }) => `${v}() { local N=$1; }; ${v} ${a}`,
  ({ a, v }) => `${v}() { ${v}_; }; ${v}_() { N=${a}; }; ${v}`,
  ({ a, v }) => `${v}() { local N; ${v}_; }; ${v}_() { N=${a}; }; ${v}`,
  ({ a, v }) => `${v}() { declare -g N=${a}; }; ${v}`,
  ({ a, v }) => `${v}() { local -n r=$1; r=${a}; }; ${v} N`,
  ({ a, v }) => `${v}() { printf -v "$1" %s ${a}; }; ${v} N`,
  ({ a, v }) => `${v}() { echo $(($1 + 1)); }; N=$(${v} ${a})`,
  ({ a, b, v }) => `${v}() { if no_; then echo ${a}; return; fi; echo ${b}; }; N=$(${v})`,
  ({ a, b, v }) => `${v}() { N=${a}; yes_ && return; N=${b}; }; ${v}`,
  ({ a, v }) => `${v}() { N=${a}; }; $(pick ${v})`,
  ({ a, b }) => `for i in ${a} ${b}; do N=$i; done`,
  ({ a }) => `for N in {1..${a}}; do :; done`,
  ({ a }) => `for ((i = 0; i < ${a}; i++)); do N=$((N + 1)); done`,
  ({ a }) => `for i in $(seq 1 9); do N=$i; [ $i = ${a} ] && break; done`,
  ({ a }) => `until [ "$N" -ge ${a} ]; do N=$((N + 1)); done`,
  ({ a, b }) => `case $(pick l) in s) N=${a};; l) N=${b};; esac`,
  ({ a, b }) => `case big in b*) N=${a};& c) N=${b};; *) N=1;; esac`,
  ({ a, b }) => `if [[ $N == [1-4] ]]; then N=${a}; elif (( N > 7 )); then N=${b}; fi`,
  ({ a }) => `trap 'N=${a}' USR1; kill -USR1 $$`,
  ({ a }) => `trap 'N=${a}' EXIT`,
  () => "source ./env.sh",
  () => "cd gpu; . ./env.sh; cd ..",
  () => "pushd gpu > /dev/null; popd > /dev/null; source env.sh",
  ({ a }) => `source <(pick N=${a})`,
  ({ a }) => `echo N=${a} > env.sh; source ./env.sh`,
];

/** What a statement may stand in. */
const BASH_BLOCKS = [
  ...Array(8).fill((step) => step),
  (step) => `if yes_; then ${step}; fi`,
  (step) => `if no_; then ${step}; fi`,
  (step) => `if no_; then exit 1; else ${step}; fi`,
  (step) => `yes_ && { ${step}; }`,
  (step) => `yes_ || { ${step}; }`,
  (step) => `true && { ${step}; }`,
  (step) => `( ${step} )`,
  (step) => `{ ${step}; } | cat`,
  (step) => `{ ${step}; } 2> /dev/null`,
  (step) => `for j in 1 2; do ${step}; done`,
  (step) => `for j in $(pick 1); do ${step}; done`,
  (step, v) => `in${v}() { ${step}; }; in${v}`,
];

const BASH_USES = [
  `${WORKER} gpu=$N`,
  `exec ${WORKER} "gpu=\${N}"`,
  `ARGS=(--resources "gpu=$N"); dask worker s:8786 "\${ARGS[@]}"`,
  `OPTS="--nthreads 1"; OPTS+=" --resources gpu=$N"; dask worker s:8786 $OPTS`,
  `start() { ${WORKER} "gpu=$1"; }; start "$N"`,
  `start() { local n=\${1:-1}; shift; ${WORKER} gpu=$n "$@"; }; start $N --nthreads 1`,
  `run() { "$@"; }; run ${WORKER} gpu=$N`,
  `CMD="${WORKER} gpu=$N"; eval "$CMD"`,
  `bash -c '${WORKER} gpu=$1' _ "$N"`,
  `M=$N bash -c '${WORKER} gpu=$M'`,
  `DASK=$(command -v dask); "$DASK" worker s:8786 --resources gpu=$N`,
  `PROGRAM=$(pick dask); $PROGRAM worker s:8786 --resources gpu=$N`,
  `export DASK_DISTRIBUTED__WORKER__RESOURCES__GPU=$N; dask worker s:8786`,
];

const MAKE_STEPS = [
  ({ a }) => `N = ${a}`,
  ({ a }) => `N := ${a}`,
  ({ a }) => `N ?= ${a}`,
  ({ a }) => `export N = ${a}`,
  ({ a }) => `override N = ${a}`,
  ({ a }) => `N != pick ${a}`,
  ({ a }) => `N := $(shell pick ${a})`,
  ({ a, b, v }) => `${v} = ${a}\nN = $(${v})\n${v} = ${b}`,
  ({ a, b, v }) => `${v} = ${a}\nN := \${${v}}\n${v} = ${b}`,
  ({ a, b, v }) => `${v} = ${a}\n${v} += ${b}\nN = $(lastword $(${v}))`,
  ({ a, b }) => `N = $(word 2,${a} ${b})`,
  ({ a, v }) => `${v} = ${a}g\nN = $(${v}:g=)`,
  ({ a }) => `N = $(patsubst x%,%,$(filter x%,y1 x${a}))`,
  ({ a }) => `N = $(subst g,,${a}g)`,
  ({ a, b }) => `N := $(if $(filter 1 2 3,$(N)),${a},${b})`,
  ({ a }) => `N = $(or $(UNSET),${a})`,
  ({ a, v }) => `${v}_big = ${a}\nSIZE = big\nN = $(${v}_$(SIZE))`,
  ({ a, v }) => `${v} = N\n$(${v}) = ${a}`,
  ({ a }) => `define N\n${a}\nendef`,
  ({ a, v }) => `${v} = $(1)\nN = $(call ${v},${a})`,
  ({ a }) => `$(eval N = ${a})`,
  ({ a, v }) => `define ${v}\n$(1) := $(2)\nendef\n$(foreach x,M N,$(eval $(call ${v},$(x),${a})))`,
  ({ a }) => `undefine N\nN ?= ${a}`,
  () => "include settings.mk",
  () => "-include $(wildcard *.mk)",
  ({ a }) => `worker: N = ${a}`,
  ({ a }) => `worker: override N := ${a}`,
  ({ a }) => `work%: N = ${a}`,
  ({ a }) => `all: N = ${a}`,
  ({ a }) => `all: private N = ${a}`,
  ({ a }) => `other: N = ${a}`,
];

const MAKE_BLOCKS = [
  ...Array(6).fill((step) => step),
  (step) => `ifeq ($(N),3)\n${step}\nendif`,
  (step) => `ifneq "$(N)" "3"\n${step}\nendif`,
  (step) => `ifdef UNSET\n${step}\nendif`,
  (step) => `ifndef N\n${step}\nendif`,
  (step) => `ifeq ($(shell pick 1),2)\nN = 1\nelse ifeq (a,a)\n${step}\nendif`,
];

const MAKE_USES = [
  () => `all: worker\nworker:\n\t${WORKER} gpu=$(N)`,
  () => `all: worker\nworker: ; @${WORKER} \\\n\t  gpu=\${N}`,
  () => `export N\nall: worker\nworker:\n\t${WORKER} gpu=$$N`,
  () => `START = ${WORKER} gpu=$(1)\nall: worker\nworker:\n\t$(call START,$(N))`,
  (a) => `all:\n\t$(MAKE) worker N=${a}\nworker:\n\t${WORKER} gpu=$(N)`,
  (a) => `EARLY := $(N)\nall:\n\t$(MAKE) N=${a} worker\nworker:\n\t${WORKER} gpu=$(EARLY)`,
  (a) => `all: set worker\nset:\n\t$(eval N = ${a})\nworker:\n\t${WORKER} gpu=$(N)`,
];

const digit = fc.integer({ min: 1, max: 9 });

function routes(steps, blocks) {
  const one = fc.tuple(fc.nat(steps.length - 1), fc.nat(blocks.length - 1), digit, digit);
  const write = ([step, block, a, b], index) => blocks[block](steps[step]({ a, b, v: `V${index}` }), `V${index}`);
  return fc.array(one, { minLength: 1, maxLength: 4 }).map((all) => all.map(write).join("\n"));
}

const LANGUAGES = {
  bash: fc.tuple(digit, routes(BASH_STEPS, BASH_BLOCKS), fc.constantFrom(...BASH_USES)).map(([first, route, use]) => ({
    "start.sh": `#!/bin/bash\nN=${first}\n${route}\n${use}\n`,
    ...(route.includes("env.sh") && { "env.sh": "N=6\n", "gpu/env.sh": "N=7\n" }),
  })),
  make: fc
    .tuple(digit, digit, routes(MAKE_STEPS, MAKE_BLOCKS), fc.constantFrom(...MAKE_USES))
    .map(([first, a, route, use]) => ({
      Makefile: `N = ${first}\n${route}\n${use(a)}\n`,
      ...(route.includes(".mk") && { "settings.mk": "N = 6\n" }),
    })),
};

/** Each program is its files, by path. */
export function samplePrograms(language, count, seed) {
  return fc.sample(LANGUAGES[language], { numRuns: count, seed, unbiased: true });
}
