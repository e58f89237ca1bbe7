import { createHash } from 'node:crypto';
import { lintMachine } from '#compiler/asl/lint.ts';
import type { MachineDefinition } from '#model/asl.ts';
import type { EngineOptions, MachineSource } from './options.ts';
import { EngineRefusal } from './refusal.ts';

/** A machine that AWS would accept. */
export interface CheckedMachine extends MachineSource {
  readonly hash: string;
}

/** Finds machines by name, and checks each definition once. */
export class MachineCache {
  readonly #machines: Pick<EngineOptions, 'machine'>;
  readonly #checked = new WeakMap<MachineDefinition, CheckedMachine>();

  constructor(machines: Pick<EngineOptions, 'machine'>) {
    this.#machines = machines;
  }

  get(name: string): CheckedMachine {
    const machine = this.#machines.machine(name);
    if (!machine) throw new EngineRefusal('StateMachineDoesNotExist', `There is no state machine "${name}".`);
    const { definition, mode } = machine;
    const checked = this.#checked.get(definition);
    if (checked?.mode === mode) return checked;
    const mistakes = lintMachine(definition, mode);
    if (mistakes.length > 0)
      throw new EngineRefusal('InvalidDefinition', `AWS would refuse "${name}". ${mistakes.join(' ')}`);
    const program = { definition, mode, hash: createHash('sha256').update(JSON.stringify(definition)).digest('hex') };
    this.#checked.set(definition, program);
    return program;
  }
}
