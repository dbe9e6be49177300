/** The reason of an unchecked request for which the project describes no workers at all. */
export const NO_POOL = "no pool of workers was found for its engine";

/** What supplies the fact that a reason says is missing. A reason that no row matches gets no advice. */
const CURES: readonly (readonly [reason: RegExp, cure: string])[] = [
  [new RegExp(`^${NO_POOL}`), "describe its workers in a worker file"],
  [/ how many devices it has /, "set its visible devices, or describe its machine in a worker file"],
  [/ is not a whole printout$/, "print it again"],
  [/ does not parse$/, "mend that file"],
  [/\ban unrendered template(;|$)/, "render it and pipe the text in"],
  [/ cannot be read statically$| is known only at run time$| a placeholder$/, "state the value as a literal"],
  [/ does not (state the|name the model) /, "add that to the pool"],
  [/ keeps little of the machine$/, "ask for less, or use a larger machine type"],
  [/ in a form that is not read$/, "state the sizes in a worker or request file"],
  [/ name it on the command line /, "name it on the command line or ignore it"],
];

/** How to get a verdict, or a file checked, where `reason` stands in the way. */
export function cureFor(reason: string): string | undefined {
  return CURES.find(([pattern]) => pattern.test(reason))?.[1];
}

/** By engine or host: the command that prints its workers. */
export const NODE_COMMANDS = {
  dask: `python -c "import distributed; print(dict(distributed.Client('tcp://localhost:8786').scheduler_info(n_workers=-1)))"`,
  ray: "ray list nodes --format json --detail --limit 10000",
  standalone: "curl -fsS http://localhost:8080/json/",
  yarn: "yarn node -list -showDetails",
  kubernetes: "kubectl get nodes -o json",
  slurm: "{ scontrol show nodes; scontrol show partitions; }",
} as const;

/** The line that makes a worker file of an engine's or a host's cluster, which is at `address` if that is known. */
export function importCommand(source: string, output = `${source}-workers.yaml`, address = ""): string | undefined {
  const [, command] = Object.entries(NODE_COMMANDS).find(([name]) => name === source) ?? [];
  const host = /^[a-z\d][\w.-]*$/i.test(address) ? address : "localhost";
  return command && `${command.replace("localhost", host)} | resource-lint import -o ${output}`;
}
