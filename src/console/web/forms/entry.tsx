import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { isObject } from '#model/json.ts';
import { IconButton } from '../ui/button.tsx';
import { Autocomplete } from './autocomplete.tsx';
import { childSlot, ProblemsAt, useForm, useHasProblemInside, type ValueSlot } from './form.tsx';
import { RowTools } from './row-tools.tsx';
import { type FormSchema, fieldLongForm } from './schema.ts';
import { VariantPicker } from './variant-picker.tsx';

interface EntryProps extends Pick<KeyBoxProps, 'onChange' | 'onLeftEmpty'> {
  readonly holder: ValueSlot;
  readonly keys: readonly string[];
  /** One past the keys for a row that has none yet. */
  readonly index: number;
  readonly shape: FormSchema;
}

/** With more entries than this, those that are forms start collapsed. */
const FEW = 2;

/** A user-defined key, with its value. */
export function RecordEntry({ holder, keys, index, shape, ...events }: EntryProps): ReactNode {
  const form = useForm();
  const key = keys[index];
  const isField = fieldLongForm(shape) !== undefined;
  const slot = childSlot(form, holder, key ?? '', { label: `${isField ? 'Type' : 'Value'} of ${key}` });
  const [isUnfolded, setUnfolded] = useState(key === undefined || keys.length <= FEW);
  const folds = shape.type === 'map' && isObject(slot.value);
  const isOpen = useHasProblemInside(slot.path) || isUnfolded || !folds;
  const isColumn =
    holder.path.at(-1) === 'fields' && typeof slot.value === 'string' && !holder.path.includes('aggregate');
  return (
    <div className={isField ? 'entry field' : isColumn ? 'entry column' : 'entry'}>
      <KeyBox path={slot.path} label={`${holder.label}: name ${index + 1}`} taken={keys} {...events} />
      {key !== undefined && (
        <>
          {isOpen && <form.Control slot={slot} shape={shape} />}
          <span className="entry-tools">
            <VariantPicker slot={slot} shape={shape} />
            <RowTools holder={holder} keys={keys} index={index} name={key} />
            {folds && (
              <IconButton
                icon={ChevronRight}
                label={`Show ${key}`}
                aria-expanded={isOpen}
                onClick={() => setUnfolded(!isOpen)}
              />
            )}
          </span>
          <ProblemsAt path={slot.path} />
        </>
      )}
    </div>
  );
}

interface KeyBoxProps {
  readonly path: ValueSlot['path'];
  readonly label: string;
  readonly taken: readonly string[];
  onChange(key: string): void;
  onLeftEmpty(): void;
}

/** While the text is not a valid key, the file keeps the last valid one. Integer keys would be reordered. */
function KeyBox({ path, label, taken, onChange, onLeftEmpty }: KeyBoxProps): ReactNode {
  const key = String(path.at(-1));
  const [held, setHeld] = useState<string>();
  const isTaken = (typed: string): boolean => typed !== key && taken.includes(typed);
  return (
    <div className="entry-key">
      <Autocomplete
        path={path}
        label={label}
        isKey
        text={held ?? key}
        placeholder="name"
        invalid={held !== undefined && isTaken(held)}
        onChange={(typed) => {
          const waits = /^\d*$/.test(typed) || isTaken(typed);
          setHeld(waits ? typed : undefined);
          if (!waits) onChange(typed);
        }}
        onBlur={() => {
          if (held && !isTaken(held)) onChange(held);
          else if (key === '') onLeftEmpty();
          setHeld(undefined);
        }}
      />
      {held !== undefined && isTaken(held) && (
        <p className="problem-text" data-tone="error">
          That name is taken.
        </p>
      )}
    </div>
  );
}
