import type { Build, StepSource } from '#model/manifest.ts';
import { own } from '#model/names.ts';

export interface CoverageReport {
  readonly steps: number;
  readonly reached: number;
  readonly unreached: readonly (Omit<StepSource, 'id'> & { readonly process: string })[];
}

/** Which YAML steps the runs have reached, derived from the states that they entered and the exits that they took. */
export class Coverage {
  private readonly reached = new Map<string, Set<string>>();

  constructor(private readonly build: Build) {}

  /** `exit` is absent for a state that was not left. */
  visit(machine: string, state: string, exit: string | undefined): void {
    const source = own(own(this.build.machines, machine)?.sources ?? {}, state);
    if (!source) return;
    const reached = this.reached.get(machine) ?? new Set();
    this.reached.set(machine, reached);
    for (const id of [...source.steps, ...(source.exits[exit ?? ''] ?? [])]) reached.add(id);
  }

  /** The coverage of these processes. A step inside an unreached step is counted, but not listed. */
  report(names: readonly string[]): CoverageReport {
    const { manifest, machines } = this.build;
    const steps = names.flatMap((process) => {
      const { machine, onFailure } = own(manifest.processes, process) ?? {};
      return [machine, onFailure].flatMap((name = '') => {
        const all = own(machines, name)?.steps ?? [];
        const missed = all.filter(({ id }) => !this.reached.get(name)?.has(id));
        const isInside = (id: string): boolean => missed.some((outer) => id.startsWith(`${outer.id}.`));
        return all.map(({ id, ...step }) => {
          const reached = this.reached.get(name)?.has(id) ?? false;
          return { step: { process, ...step }, reached, listed: !reached && !isInside(id) };
        });
      });
    });
    return {
      steps: steps.length,
      reached: steps.filter(({ reached }) => reached).length,
      unreached: steps.filter(({ listed }) => listed).map(({ step }) => step),
    };
  }
}
