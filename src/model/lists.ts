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
