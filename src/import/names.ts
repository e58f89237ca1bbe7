/** The valid definition name closest to `preferred`. It is also a valid file name on any system. */
export function definitionName(preferred: string): string {
  const name = preferred
    .normalize('NFC')
    .replace(/[^\p{L}\p{N}_. -]+/gu, '_')
    .replace(/^[. -]+/, '')
    .replace(/(?<=^.{72}).+/u, '')
    .replace(/[. ]+$/, '');
  return /^(con|prn|aux|nul|com\d|lpt\d|node_modules)$/i.test(name) ? `${name}_` : name || 'Unnamed';
}

/** The valid field or action name closest to `preferred`. */
export function fieldName(preferred: string): string {
  const name = preferred.trim().replace(/[^\p{L}\p{N}_-]+/gu, '_');
  return (/^[\p{L}_]/u.test(name) && name !== '__proto__' ? name : `_${name}`).slice(0, 60);
}

/** Hands out names that differ in more than letter case. */
export class Names {
  private readonly taken = new Set<string>();
  private readonly counts = new Map<string, number>();

  constructor(taken: Iterable<string> = []) {
    for (const name of taken) this.taken.add(name.toLowerCase());
  }

  /** Returns `preferred` or, if that is taken, the same with `_2`, `_3` and so on. */
  take(preferred: string): string {
    let name = preferred;
    let count = this.counts.get(preferred) ?? 1;
    while (this.taken.has(name.toLowerCase())) name = `${preferred}_${++count}`;
    this.counts.set(preferred, count);
    this.taken.add(name.toLowerCase());
    return name;
  }
}

/** Hands out the names of secrets. No two credentials share one, not even as variables, in which `/` and `-` are alike. */
export class SecretNames {
  private readonly given = new Map<string, string>();
  private readonly variables = new Names();

  /** `of('Shop', 'password')` is `shop/password`, or if another has that, `shop/password-2`. */
  of(owner: string, name: string): string {
    const key = JSON.stringify([owner, name]);
    const known = this.given.get(key);
    if (known) return known;
    const plain = (part: string): string => part.replace(/[^A-Za-z0-9]+/g, '-').replace(/^-|-$/g, '') || 'x';
    const preferred = `${plain(owner)}/${plain(name)}`.toLowerCase();
    const count = this.variables.take(preferred.replace(/\W/g, '_')).slice(preferred.length);
    const secret = preferred + count.replace('_', '-');
    this.given.set(key, secret);
    return secret;
  }
}
