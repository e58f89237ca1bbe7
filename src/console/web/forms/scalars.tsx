import type { ReactNode } from 'react';
import type { Json } from '#model/json.ts';
import { Autocomplete } from './autocomplete.tsx';
import type { ControlProps } from './form.tsx';
import { useProblemsAt } from './form.tsx';

const MULTILINE = ['text', 'html', 'sql', 'code', 'content', 'xml'];

export function TextControl({ slot, shape }: ControlProps): ReactNode {
  const { path, value, label, write, clear } = slot;
  const text = String(value ?? '');
  const key = String(path.at(-1));
  const hasError = useProblemsAt(path).some(({ severity }) => severity === 'error');
  return (
    <Autocomplete
      path={path}
      label={label}
      text={text}
      placeholder={value === null ? 'null' : shape.default?.toString()}
      multiline={MULTILINE.includes(key) || text.includes('\n')}
      prose={key === 'description' || (key === 'name' && shape.type === 'text')}
      invalid={hasError}
      onChange={(typed) => (typed === '' && clear ? clear() : write(shape.type === 'text' ? typed : asWritten(typed)))}
    />
  );
}

/** As in the loader, text is a number or a boolean only if it would be formatted back the same. */
function asWritten(text: string): Json {
  if (text === 'true' || text === 'false') return text === 'true';
  return Number.isFinite(Number(text)) && String(Number(text)) === text ? Number(text) : text;
}

export function ChoiceControl({ slot, shape }: ControlProps): ReactNode {
  const { value, label, write, clear } = slot;
  const known = shape.choices ?? [true, false];
  const choices = value === undefined || known.includes(value) ? known : [...known, value];
  const spoken = (choice: Json): string => (typeof choice === 'boolean' ? (choice ? 'yes' : 'no') : String(choice));
  return (
    <select
      aria-label={label}
      value={value === undefined ? '' : choices.indexOf(value)}
      onChange={({ target }) => (target.value === '' ? clear?.() : write(choices[Number(target.value)] ?? null))}
    >
      {(clear || value === undefined) && (
        <option value="">{shape.default === undefined ? 'not set' : `${spoken(shape.default)} (default)`}</option>
      )}
      {choices.map((choice, index) => (
        <option key={spoken(choice)} value={index}>
          {spoken(choice)}
        </option>
      ))}
    </select>
  );
}
