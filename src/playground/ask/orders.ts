/** Distinct orders, with each name first at least once: all of them for three names, else each rotation and the reverse. */
export function ordersOf(names: readonly string[]): string[][] {
  const rotations = (order: readonly string[]): string[][] =>
    order.map((_, first) => [...order.slice(first), ...order.slice(0, first)]);
  const reversed = names.length < 3 ? [] : rotations(names.toReversed());
  return [...rotations(names), ...(names.length === 3 ? reversed : reversed.slice(0, 1))];
}
