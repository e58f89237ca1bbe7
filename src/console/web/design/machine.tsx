import { Cog } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Machine } from '#model/manifest.ts';
import type { DraftCheck } from '../../server/check.ts';
import { Code } from '../ui/code.tsx';
import type { Lines } from '../ui/code-setup.ts';
import { Badge, Empty, Loading } from '../ui/feedback.tsx';
import { formatCount, humanise } from '../ui/format.ts';

interface MachineProps {
  readonly checked: DraftCheck | undefined;
  /** The state that this step has become is marked. */
  readonly step: string | undefined;
}

/** What Step Functions will run. */
export function MachinePanel({ checked, step }: MachineProps): ReactNode {
  const [chosen, setChosen] = useState<string>();
  if (!checked) return <Loading />;
  const machines = Object.entries(checked.compiled?.machines ?? {});
  const ofStep = machines.find(([, machine]) => stateOf(machine, step));
  const [name, machine] = ofStep ?? machines.find(([each]) => each === chosen) ?? machines[0] ?? [];
  if (!machine) {
    return (
      <Empty icon={Cog} title="No state machine yet">
        It is compiled as soon as this definition, and what it uses, has no errors.
      </Empty>
    );
  }
  const text = JSON.stringify(machine.definition, null, 2);
  return (
    <>
      <div className="machine-head">
        <div className="row">
          <Badge tone="info">{humanise(machine.mode.toLowerCase())}</Badge>
          {machines.length > 1 && !ofStep ? (
            <select
              aria-label="State machine"
              className="mono"
              value={name}
              onChange={({ target }) => setChosen(target.value)}
            >
              {machines.map(([each]) => (
                <option key={each}>{each}</option>
              ))}
            </select>
          ) : (
            <code className="clip grow">{name}</code>
          )}
          <Badge>{formatCount(Object.keys(machine.sources ?? machine.definition.States).length, 'state')}</Badge>
        </div>
        {checked.compiled?.reason && <p className="hint">Why: {checked.compiled.reason}</p>}
      </div>
      <Code language="json" label="State machine" text={text} lines={linesOf(text, stateOf(machine, step))} />
    </>
  );
}

function stateOf({ sources = {} }: Machine, step = ''): string | undefined {
  const all = Object.entries(sources);
  const entered = all.find(([, { steps }]) => steps.includes(step));
  return (entered ?? all.find(([, { exits }]) => Object.values(exits).flat().includes(step)))?.[0];
}

function linesOf(json: string, state: string | undefined): Lines | undefined {
  const lines = json.split('\n');
  const first = lines.findIndex(
    (line, index) =>
      line.trim() === `${JSON.stringify(state)}: {` && /^\s*"(Type|Comment)"/.test(lines[index + 1] ?? ''),
  );
  const closing = `${lines[first]?.replace(/\S.*/, '')}}`;
  return first < 0
    ? undefined
    : [first + 1, lines.findIndex((line, index) => index > first && line.startsWith(closing)) + 1];
}
