import { ChevronDown, ChevronUp, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from '../ui/button.tsx';
import { useForm, type ValueSlot } from './form.tsx';

interface RowToolsProps {
  /** The list or map that the row is in. */
  readonly holder: ValueSlot;
  readonly keys: readonly (string | number)[];
  readonly index: number;
  readonly name: string;
}

/** Moves a row up or down, or deletes it. An optional list or map is removed with its last row. */
export function RowTools({ holder, keys, index, name }: RowToolsProps): ReactNode {
  const { edit } = useForm();
  const path = [...holder.path, keys[index] ?? ''];
  const move = (to: number): void => edit({ op: 'move', path, to: [...holder.path, to] });
  const remove = (): void => edit({ op: 'remove', path: keys.length === 1 && holder.clear ? holder.path : path });
  return (
    <span className="row-tools">
      {keys.length > 1 && (
        <>
          <IconButton
            icon={ChevronUp}
            label={`Move ${name} up`}
            disabled={index === 0}
            onClick={() => move(index - 1)}
          />
          <IconButton
            icon={ChevronDown}
            label={`Move ${name} down`}
            disabled={index === keys.length - 1}
            onClick={() => move(index + 2)}
          />
        </>
      )}
      <IconButton icon={Trash2} label={`Delete ${name}`} onClick={remove} />
    </span>
  );
}
