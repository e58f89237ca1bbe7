import { Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { isObject } from '#model/json.ts';
import { IconButton } from '../ui/button.tsx';
import { humanise } from '../ui/format.ts';
import { Prose } from '../ui/page.tsx';
import type { ControlProps } from './form.tsx';
import { childSlot, ProblemsAt, useFocusNext, useForm } from './form.tsx';
import type { FormSchema } from './schema.ts';
import { VariantPicker } from './variant-picker.tsx';

interface PropertiesProps extends ControlProps {
  readonly nested?: boolean;
  /** Keys that something else shows. */
  readonly omit?: readonly string[];
}

const USUAL = ['name', 'access', 'input', 'output', 'into', 'as', 'method', 'users', 'groups', 'fault', 'attempts'];

/** Whether an optional key is one that most people want, and so is shown before it is set. */
function isUsual(key: string, { type }: FormSchema, nested = false): boolean {
  return USUAL.includes(key) || (key === 'with' && !nested) || (key === 'request' && type === 'map');
}

/** The properties that a map's schema declares. Unset ones are offered as a row of buttons. */
export function Properties({ slot, shape, nested, omit = [] }: PropertiesProps): ReactNode {
  const form = useForm();
  const written = Object.keys(isObject(slot.value) ? slot.value : {});
  // A key that has been shown stays, even while its box is emptied.
  const [seen, setSeen] = useState<readonly string[]>([]);
  if (written.some((key) => !seen.includes(key))) setSeen([...new Set([...seen, ...written])]);
  const [root, focusNext] = useFocusNext();

  const known = shape.properties();
  const order = [...new Set(['kind', 'name', 'description', ...known.keys()])];
  const rows = order.flatMap((key, index) => {
    const own = known.get(key);
    const optional = !shape.required.includes(key);
    const isHidden = own?.type === 'fixed' ? !optional : own?.type === 'steps' && key !== 'onFailure';
    if (!own || isHidden || omit.includes(key)) return [];
    const child = childSlot(form, slot, key, { label: humanise(key), before: order.slice(index + 1), optional });
    return { key, child, own, isShown: !optional || seen.includes(key) || isUsual(key, own, nested) };
  });
  const unknownKeys = written.filter((key) => !known.has(key));
  const waiting = rows.filter(({ isShown }) => !isShown);
  const forget = (key: string): void => {
    form.edit({ op: 'remove', path: [...slot.path, key] });
    setSeen(seen.filter((each) => each !== key));
  };

  if (rows.length + unknownKeys.length === 0) return undefined;
  return (
    <div className={nested ? 'properties nested' : 'properties'} ref={root}>
      {rows.map(({ key, child, own, isShown }) => {
        const isRemovable = child.clear && (child.value !== undefined || !isUsual(key, own, nested));
        return (
          isShown && (
            <Property
              key={key}
              name={key}
              slot={child}
              shape={own}
              onRemove={isRemovable ? () => forget(key) : undefined}
            />
          )
        );
      })}
      {unknownKeys.map((key) => (
        <Property key={key} name={key} slot={childSlot(form, slot, key, { label: key })} onRemove={() => forget(key)} />
      ))}
      {waiting.length > 0 && (
        <div className="chips">
          {waiting.map(({ key, child, own }) => (
            <button
              key={key}
              type="button"
              className="chip"
              title={own.description?.replaceAll('`', '')}
              aria-label={`Set ${child.label}`}
              onClick={() => {
                setSeen([...seen, key]);
                if (own.type === 'steps' || key === 'retry') child.write(own.type === 'steps' ? [] : { attempts: 3 });
                focusNext(`:scope > [data-key="${key}"] > .property-body`);
              }}
            >
              <Plus />
              {child.label}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}

interface PropertyProps extends Pick<ControlProps, 'slot'> {
  readonly name: string;
  /** Absent for a key that does not belong here. */
  readonly shape?: FormSchema;
  readonly onRemove?: () => void;
}

function Property({ name, slot, shape, onRemove }: PropertyProps): ReactNode {
  const form = useForm();
  return (
    <fieldset className="property" data-key={name} aria-label={slot.label}>
      <div className="property-head">
        <span className="grow">{slot.label}</span>
        {shape && <VariantPicker slot={slot} shape={shape} />}
        {onRemove && <IconButton icon={X} label={`Remove ${slot.label}`} onClick={onRemove} />}
      </div>
      {shape?.description && !['name', 'description'].includes(name) && (
        <p className="hint">
          <Prose text={shape.description} />
        </p>
      )}
      <div className="property-body">{shape && <form.Control slot={slot} shape={shape} />}</div>
      <ProblemsAt path={slot.path} />
    </fieldset>
  );
}
