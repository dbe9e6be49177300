/** The reason of an unchecked request for which the project describes no workers at all. */
export const NO_POOL = "no pool of workers was found for its engine";

/** What supplies the fact that a reason says is missing. A reason that no row matches gets no advice. */
const CURES: readonly (readonly [reason: RegExp, cure: string])[] = [
  [new RegExp(`^${NO_POOL}`), "describe its workers in a worker file"],
  [/ how many devices it has /, "set its visible devices, or describe its machine in a worker file"],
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
