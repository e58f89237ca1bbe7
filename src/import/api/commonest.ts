/** The first of those whose key is the most frequent. */
export function commonest<Item>(
  items: readonly Item[],
  keyOf: (item: Item) => string = JSON.stringify,
): Item | undefined {
  const counts = new Map<string, { readonly item: Item; count: number }>();
  for (const item of items) {
    const counted = counts.get(keyOf(item)) ?? { item, count: 0 };
    counted.count++;
    counts.set(keyOf(item), counted);
  }
  return [...counts.values()].sort((a, b) => b.count - a.count)[0]?.item;
}
