/** A name without what people vary when they type it: case, accents' encoding, spaces, `_` and `-` between words. */
export function folded(name: string): string {
  return name
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .trim()
    .toLowerCase()
    .replace(/(?<=[\p{L}\p{N}])[\s_-]+(?=[\p{L}\p{N}])/gu, ' ');
}

/** Where `wanted` is among `names`. An exact spelling wins; more than one place is an ambiguity. */
export function placesOf(wanted: string, names: readonly string[]): number[] {
  const where = (same: (name: string) => boolean): number[] => names.flatMap((name, at) => (same(name) ? [at] : []));
  const exact = where((name) => name === wanted);
  const loosely = exact.length > 0 ? undefined : folded(wanted);
  return loosely === undefined ? exact : where((name) => folded(name) === loosely);
}
