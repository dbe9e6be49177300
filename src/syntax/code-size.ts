/** Tokens, outside comments, that a script or a program may hold: each costs several objects. */
const MOST_TOKENS = 1_000_000;

export const TOO_LONG = "it has more than the limit of a million tokens";

export function isTooLong(text: string): boolean {
  if (text.length <= MOST_TOKENS) return false;
  const token = /(^[ \t]*#.*)|\w+|[^\w \t]/gm;
  let count = 0;
  for (let match = token.exec(text); match && count <= MOST_TOKENS; match = token.exec(text)) if (!match[1]) count++;
  return count > MOST_TOKENS;
}
