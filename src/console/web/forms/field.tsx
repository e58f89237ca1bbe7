import { SlidersHorizontal } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { isObject } from '#model/json.ts';
import { IconButton } from '../ui/button.tsx';
import type { ControlProps } from './form.tsx';
import { childSlot, useForm, useHasProblemInside, type ValueSlot } from './form.tsx';
import { Properties } from './properties.tsx';
import { ChoiceControl } from './scalars.tsx';

const ON_THE_LINE = ['type', 'required'];

/** A declared field, given the schema of its long form. It stays a bare type until it needs more. */
export function FieldControl({ slot, shape }: ControlProps): ReactNode {
  const form = useForm();
  const [isOpened, setOpened] = useState(false);
  const { value, path } = slot;
  const long: ValueSlot = isObject(value)
    ? slot
    : { ...slot, write: (more) => slot.write({ type: value ?? 'text', ...(isObject(more) && more) }) };
  const type = isObject(value) ? childSlot(form, slot, 'type', { label: slot.label }) : slot;
  const required = childSlot(form, long, 'required', { label: 'Required', optional: true });
  const hasMore = isObject(value) && Object.keys(value).some((key) => !ON_THE_LINE.includes(key));
  const isOpen = useHasProblemInside(path) || isOpened;
  return (
    <>
      <div className="field-line">
        <ChoiceControl slot={type} shape={shape.properties().get('type') ?? shape} />
        <label className="check">
          <input
            type="checkbox"
            aria-label={`${path.at(-1)} is required`}
            checked={required.value === true}
            onChange={({ target }) => (target.checked ? required.write(true) : required.clear?.())}
          />
          Required
        </label>
        <IconButton
          icon={SlidersHorizontal}
          label={`More about ${path.at(-1)}`}
          aria-expanded={isOpen}
          data-filled={hasMore}
          onClick={() => setOpened(!isOpen)}
        />
      </div>
      {isOpen && <Properties slot={long} shape={shape} omit={ON_THE_LINE} nested />}
    </>
  );
}
