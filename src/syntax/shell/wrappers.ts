import { joinWords, replaceIn, sliceOf, splitAssignment, UNKNOWN, type Word } from "../../model/word.js";
import { inContainer } from "./containers.js";
import { EnvironmentLog } from "./environment.js";
import type { Environment, StartedContainer, Surroundings, Variable } from "./script.js";

/** A program that starts the command in its arguments. */
interface Wrapper {
  /** Its options that take the next argument. A number after any option is taken too. */
  readonly valued?: string;
  /** Its options that take two. */
  readonly paired?: string;
  /** Its options whose value is `NAME=value`, or the name of a variable to pass on. */
  readonly setting?: string;
  /** Operands before the command, such as a host or an image. */
  readonly operands?: number;
  /** The command does not get the script's variables. */
  readonly isolates?: boolean;
}

const MPI: Wrapper = {
  valued: `-H -f -host --host -hosts -hostfile --hostfile -machinefile --machinefile --map-by -map-by --bind-to -bind-to
    --rank-by -wdir --wdir --prefix -n -np --np -N -ppn --ppn -npernode --npernode --cpu-bind --depth -d`,
  paired: "-mca --mca -gmca --gmca -genv -env",
  setting: "-x --env",
};
const SLURM: Wrapper = {
  valued: `-A -B -c -C -d -D -e -G -i -J -L -m -M -n -N -o -p -q -r -S -t -T -w -x --account --chdir --comment
    --constraint --container-image --container-mounts --cpu-bind --cpu_bind --cpus-per-task --dependency --distribution
    --error --exclude --gpu-bind --gpus --gpus-per-node --gpus-per-task --gres --hint --input --job-name --jobid
    --licenses --mem --mem-per-cpu --mpi --nodelist --nodes --ntasks --ntasks-per-node --output --partition --qos
    --relative --reservation --time`,
  setting: "--export",
};
const CONDA: Wrapper = { valued: "-n --name -p --prefix --cwd -r --root-prefix" };
const KUBECTL: Wrapper = { valued: "-c --container -n --namespace", operands: 1, isolates: true };
const APPTAINER: Wrapper = {
  valued: "-B --bind -H --home -o --overlay --pwd -W --workdir --env-file",
  setting: "--env",
  operands: 1,
};

/** By name, or by name and subcommand. */
const WRAPPERS: Readonly<Record<string, Wrapper>> = {
  aprun: MPI,
  "apptainer exec": APPTAINER,
  "apptainer run": APPTAINER,
  command: {},
  "conda run": CONDA,
  env: { valued: "-u --unset -C --chdir" },
  exec: { valued: "-a" },
  gosu: { operands: 1 },
  ibrun: MPI,
  ionice: {},
  jsrun: { valued: "-a -b -c -d -g -l -n -r", setting: "-E --env" },
  "kubectl exec": KUBECTL,
  "mamba run": CONDA,
  "micromamba run": CONDA,
  mpiexec: MPI,
  mpirun: MPI,
  nice: {},
  nohup: {},
  "oc exec": KUBECTL,
  numactl: { valued: "-C -i -m -N -p" },
  "pipenv run": {},
  "pixi run": { valued: "-e --environment --manifest-path" },
  "poetry run": {},
  setsid: {},
  shifter: {},
  "singularity exec": APPTAINER,
  "singularity run": APPTAINER,
  srun: SLURM,
  ssh: { valued: "-b -c -D -E -F -i -J -l -L -o -p -R -S", operands: 1, isolates: true },
  stdbuf: { valued: "-e -i -o" },
  sudo: { valued: "-g -u --group --user", isolates: true },
  taskset: { operands: 1 },
  time: { valued: "-f -o" },
  timeout: { valued: "-k -s --signal", operands: 1 },
  tini: {},
  "uv run": { valued: "-p --python --with --project --directory --extra --group --env-file --package" },
  xargs: { valued: "-a -d -I -n -P" },
};

/** What a wrapper starts: another command, or a script given as text. */
type Wrapped = {
  readonly wrapper: string;
  readonly environment: Environment;
  readonly container?: StartedContainer;
} & ({ readonly words: readonly Word[] } | { readonly script: Word; readonly args?: readonly Word[] });

/** A program's name without its folder; the folder may be unknown. */
export function programOf(word: Word): string | undefined {
  const name = word.text.slice(word.text.lastIndexOf("/") + 1);
  return name.includes(UNKNOWN) ? undefined : name;
}

function isIn(list: string | undefined, option: string): boolean {
  return list !== undefined && list.includes(option) && list.split(/\s+/).includes(option);
}

function variableOf(word: Word): Variable | undefined {
  const parts = /^[A-Za-z_][\w.-]*=/.test(word.text) ? splitAssignment(word) : undefined;
  return parts && { name: parts.name.text, at: parts.name.at, value: parts.value };
}

function strip(name: string, wrapper: Wrapper, args: readonly Word[], outer: Environment): Wrapped {
  let log = new EnvironmentLog(wrapper.isolates ? new Map() : outer);
  const pass = (word: Word): void => {
    const variable = variableOf(word) ?? outer.get(word.text);
    if (variable) log.set(variable.name, variable);
  };
  let operands = wrapper.operands ?? 0;
  /** What xargs replaces by each line of its input. */
  let marker: string | undefined;
  let index = 0;
  for (let word = args[0]; word; word = args[++index]) {
    if (!word.text.startsWith("-")) {
      if (variableOf(word) && (name === "env" || name === "sudo")) pass(word);
      else if (operands > 0) operands--;
      else if (!word.spreads || index === args.length - 1 || args[index + 1]?.text === "-m") break;
      continue;
    }
    const joined = splitAssignment(word);
    const option = joined?.name.text ?? word.text;
    const sets = isIn(wrapper.setting, option);
    const numbered = operands === 0 && /^\d[^/]*$/.test(args[index + 1]?.text ?? "");
    const value = joined?.value ?? (sets || numbered || isIn(wrapper.valued, option) ? args[++index] : undefined);
    if (name === "xargs" && /^(-[Ii]|--replace)/.test(option))
      marker = value?.text ?? (/^-[Ii](.+)/.exec(option)?.[1] || "{}");
    if (isIn(wrapper.paired, option)) {
      const [key, text] = [args[++index], args[++index]];
      if (key && text && option.endsWith("env")) pass(joinWords([key, text], "=", key.at));
    } else if (sets && value && option === "--export") {
      for (const item of value.text.matchAll(/[^,]+/g)) pass(sliceOf(value, item.index, item.index + item[0].length));
    } else if (sets && value) pass(value);
    else if (name === "sudo" && isIn("-E --preserve-env", option)) log = new EnvironmentLog(outer);
    else if (name === "env" && isIn("- -i --ignore-environment", option)) log = new EnvironmentLog(new Map());
    else if (name === "env" && isIn("-u --unset", option)) log.set(value?.text ?? "", undefined);
  }
  const replaced = marker && new RegExp(marker.replace(/\W/g, "\\$&"), "g");
  const words = args.slice(index).map((word) => (replaced ? replaceIn(word, replaced, () => UNKNOWN) : word));
  const environment = log.now();
  const [first] = words;
  // ssh joins its arguments, and the remote shell splits them again.
  if (name === "ssh" && first) return { wrapper: name, environment, script: joinWords(words, " ", first.at) };
  return { wrapper: name, environment, words };
}

/** The text that a shell or a batch system is asked to run. */
function scriptOf(program: string, args: readonly Word[], input: Word | undefined): Word | undefined {
  if (/^(ba|da|k|z)?sh$|^su$/.test(program)) {
    const flag = args.findIndex(({ text }) => /^-[a-z]*$/.test(text) && text.includes("c"));
    if (flag >= 0) return args.slice(flag + 1).find(({ text }) => !text.startsWith("-"));
    return args.every(({ text }) => text.startsWith("-")) ? input : undefined;
  }
  if (!isIn("sbatch qsub bsub", program)) return undefined;
  const index = args.findIndex(({ text }) => /^--wrap(=|$)/.test(text));
  const wrap = args[index];
  return wrap ? (splitAssignment(wrap)?.value ?? args[index + 1]) : input;
}

/** Takes one wrapper off a command; undefined if it has none. `input` is its here-document. */
export function unwrap(
  words: readonly Word[],
  environment: Environment,
  input: Word | undefined,
  surroundings: Surroundings | undefined,
): Wrapped | undefined {
  const [first, second] = words;
  if (!first) return undefined;
  const program = programOf(first);
  const args = words.slice(1);
  const contained = inContainer(program, words, environment, surroundings);
  if (contained) return { ...contained, wrapper: program ?? UNKNOWN };
  // kubectl takes its own options on either side of the subcommand.
  const dashes = /^(kubectl|oc)$/.test(program ?? "") ? args.findIndex(({ text }) => text === "--") : -1;
  if (dashes > 0 && args.slice(0, dashes).some(({ text }) => text === "exec" || text === "run"))
    return { wrapper: "kubectl", environment: new Map(), words: args.slice(dashes + 1) };
  if (program === undefined || /^(python|pypy)[\d.]*$/.test(program)) {
    const flag = args.findIndex(({ text }) => !/^-[uBEIOsS]+$/.test(text));
    if (args[flag]?.text === "-m") return { wrapper: "python", environment, words: args.slice(flag + 1) };
    // `$LAUNCHER dask worker`
    const launches = first.spreads && second && !second.text.startsWith("-");
    return launches ? { wrapper: UNKNOWN, environment, words: args } : undefined;
  }
  const script = scriptOf(program, args, input);
  // `sh -c TEXT NAME ARGUMENT…`. A container's command may be given more of them.
  const given = script && program.endsWith("sh") && args.includes(script) ? args.slice(args.indexOf(script) + 2) : [];
  if (script) return { wrapper: program, environment, script, args: given.length > 0 ? given : undefined };
  // `bash sbin/start-worker.sh`
  const file = /^(ba|da|k|z)?sh$/.test(program) ? args.findIndex(({ text }) => !/^-[exl]+$/.test(text)) : -1;
  if (file >= 0 && !args[file]?.text.startsWith("-")) return { wrapper: program, environment, words: args.slice(file) };
  if (program === "command" && /^-[vV]$/.test(second?.text ?? "")) return undefined;

  const name = [program, `${program} ${second?.text}`].find((candidate) => Object.hasOwn(WRAPPERS, candidate));
  const wrapper = name && WRAPPERS[name];
  if (!wrapper) return undefined;
  const inner = strip(program, wrapper, name === program ? args : args.slice(1), environment);
  if (!("words" in inner) || inner.words.length > 0) return inner;
  return input && program === "ssh" ? { wrapper: program, environment: inner.environment, script: input } : undefined;
}
