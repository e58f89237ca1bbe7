import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { isObject } from '#model/json.ts';
import { Button } from '../ui/button.tsx';
import { RecordEntry } from './entry.tsx';
import type { ControlProps } from './form.tsx';
import { childSlot, useFocusNext, useForm } from './form.tsx';
import { blank, fieldLongForm } from './schema.ts';

/** A map with user-defined keys: fields, assignments, actions. A new row is written once it has a key. */
export function RecordControl({ slot, shape }: ControlProps): ReactNode {
  const form = useForm();
  const keys = Object.keys(isObject(slot.value) ? slot.value : {});
  const [isAdding, setAdding] = useState(false);
  const [root, focusNext] = useFocusNext();
  const item = shape.item();
  if (!item) return undefined;
  const isFields = fieldLongForm(item) !== undefined;
  const hasNewRow = isAdding || (keys.length === 0 && !slot.clear);

  const rename = (index: number, key: string): void => {
    const old = keys[index];
    if (old !== undefined)
      return form.edit({ op: 'rename', path: [...slot.path, old], key }, `${slot.path} key ${index}`);
    childSlot(form, slot, key, { label: key }).write(blank(item));
    setAdding(false);
  };

  return (
    <div className="rows" ref={root}>
      {[...(hasNewRow ? [...keys, ''] : keys).entries()].map(([index, key]) => (
        <RecordEntry
          key={index}
          holder={slot}
          keys={keys}
          index={index}
          shape={shape.properties().get(key) ?? item}
          onChange={(typed) => rename(index, typed)}
          onLeftEmpty={() => setAdding(false)}
        />
      ))}
      {!hasNewRow && (
        <div className="chips">
          <Button
            look="quiet"
            icon={Plus}
            aria-label={`Add to ${slot.label}`}
            onClick={() => {
              setAdding(true);
              focusNext(`:scope > :nth-child(${keys.length + 1})`);
            }}
          >
            {isFields ? 'Add field' : 'Add'}
          </Button>
        </div>
      )}
    </div>
  );
}
