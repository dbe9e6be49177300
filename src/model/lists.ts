/** Adds an item to the list that a map holds under a key. */
export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** A function that works each answer out once. The answer for an object lasts only as long as that object. */
export function memoized<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const [byValue, byObject] = [new Map<Key, Value>(), new WeakMap<object, Value>()];
  return (key) => {
    const made = (typeof key === "object" && key !== null ? byObject : byValue) as Map<Key, Value>;
    const known = made.get(key);
    return known !== undefined || made.has(key) ? (known as Value) : (made.set(key, make(key)).get(key) as Value);
  };
}

/** An order that is the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** The items that have each key, in their order. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
}

/** Adds an amount to the sum that a map holds under a key. An amount of 0 makes no entry. */
export function addTo<Key>(sums: Map<Key, number>, key: Key, amount: number): void {
  if (amount > 0) sums.set(key, (sums.get(key) ?? 0) + amount);
}

export function sum<Item>(items: Iterable<Item>, amountOf: (item: Item) => number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}

/** The highest of some amounts, or 0. */
export function highest<Item>(items: Iterable<Item>, amountOf: (item: Item) => number): number {
  let most = 0;
  for (const item of items) most = Math.max(most, amountOf(item));
  return most;
}

/** The lowest of some amounts, or Infinity. */
export function lowest<Item>(items: Iterable<Item>, amountOf: (item: Item) => number): number {
  let least = Infinity;
  for (const item of items) least = Math.min(least, amountOf(item));
  return least;
}
