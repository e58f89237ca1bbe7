const MAX_LENGTH = 80;

interface Claimant {
  readonly label: string;
  readonly named?: boolean;
}

/** Hands out names that are unique in one machine, branches included: of states, or of variables. */
export class UniqueNames {
  private readonly taken = new Set<string>();
  private readonly counts = new Map<string, number>();
  private readonly firsts = new Map<Claimant, string>();
  private readonly served = new Set<Claimant>();

  /** `reserved` are the users' own names, which nothing else may take first. */
  constructor(
    private readonly separator: string,
    private readonly reserved: ReadonlySet<string> = new Set(),
  ) {}

  claim(claimant: Claimant): string {
    if (this.served.has(claimant)) return this.unique(claimant);
    this.served.add(claimant);
    return this.firstOf(claimant);
  }

  /** The name that the claimant's first claim gets, whether or not it has been made yet. */
  firstOf(claimant: Claimant): string {
    const name = this.firsts.get(claimant) ?? this.unique(claimant);
    this.firsts.set(claimant, name);
    return name;
  }

  private unique({ label, named = false }: Claimant): string {
    let name = label.slice(0, MAX_LENGTH).toWellFormed();
    while (this.taken.has(name) || (!(named && name === label) && this.reserved.has(name))) {
      const count = (this.counts.get(label) ?? 1) + 1;
      this.counts.set(label, count);
      const suffix = `${this.separator}${count}`;
      name = label.slice(0, MAX_LENGTH - suffix.length).toWellFormed() + suffix;
    }
    this.taken.add(name);
    return name;
  }
}
