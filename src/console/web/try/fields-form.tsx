import { type KeyboardEvent, type ReactNode, useId } from 'react';
import { mapValues } from '#model/collections.ts';
import type { Field, Fields, TypeName } from '#model/fields.ts';
import type { Mismatch } from '#model/input.ts';
import type { Json } from '#model/json.ts';
import { mustBeGiven } from '#model/json-schema.ts';
import { own } from '#model/names.ts';
import { boxText, type FormText, innerFields, takesJson, takesLines } from './form-text.ts';

const EXAMPLES: Readonly<Partial<Record<TypeName, string>>> = { date: 'YYYY-MM-DD', datetime: 'YYYY-MM-DDThh:mm:ssZ' };

interface FormProps {
  readonly fields: Fields;
  readonly typed: FormText;
  /** Each is shown at its field. */
  readonly misfits?: readonly Mismatch[];
  readonly prefix?: string;
  onChange(typed: FormText): void;
}

/** An input for each field, for use inside a form. The server validates the values, as for any caller. */
export function FieldsForm({ fields, prefix = '', ...form }: FormProps): ReactNode {
  const { typed, misfits = [], onChange } = form;
  return Object.entries(fields).map(([name, field]) => {
    const path = prefix + name;
    const problems = misfits
      .filter((each) => each.field === path || each.field.startsWith(`${path}[`))
      .map((each) => `${each.field} ${each.message}.`)
      .join(' ');
    if (!field.fields) {
      const change = (text: string): void => onChange({ ...typed, [path]: text });
      return (
        <Box key={name} name={name} field={field} problems={problems} text={own(typed, path) ?? ''} onChange={change} />
      );
    }
    return (
      <fieldset key={name} className="stack field-group">
        <legend>{name}</legend>
        {problems && <p className="misfit">{problems}</p>}
        <FieldsForm {...form} fields={innerFields(field)} prefix={`${path}.`} />
      </fieldset>
    );
  });
}

interface BoxProps {
  readonly name: string;
  readonly field: Field;
  readonly text: string;
  readonly problems: string;
  onChange(text: string): void;
}

function Box({ name, field, text, problems, onChange }: BoxProps): ReactNode {
  const id = useId();
  const choices = field.enum ?? (field.type === 'boolean' ? [true, false] : undefined);
  const fallback = field.default === undefined ? undefined : boxText(field, field.default);
  const isLong = takesJson(field);
  const control = {
    id,
    value: text,
    'aria-invalid': problems !== '',
    'aria-describedby': `${id}-about`,
    onChange: ({ target }: { readonly target: { readonly value: string } }) => onChange(target.value),
  };
  // A textarea keeps the line breaks of what is pasted. Enter still sends the form, unless lines are expected.
  const onKeyDown = (event: KeyboardEvent<HTMLTextAreaElement>): void => {
    const sends = isLong ? event.ctrlKey || event.metaKey : !event.shiftKey;
    if (event.key !== 'Enter' || !sends || event.nativeEvent.isComposing) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  };
  return (
    <div className="field-box">
      <div className="row">
        <label htmlFor={id}>{name}</label>
        <span className="hint grow">{typeOf(field)}</span>
        {mustBeGiven(field) && <span className="hint">required</span>}
      </div>
      {choices ? (
        <select {...control}>
          <option value="">{fallback === undefined ? '' : `${fallback} (default)`}</option>
          {choices.map((choice) => (
            <option key={boxText(field, choice)}>{boxText(field, choice)}</option>
          ))}
        </select>
      ) : (
        <textarea
          {...control}
          className={[isLong && 'mono long', field.secret && 'masked'].filter(Boolean).join(' ')}
          rows={isLong ? 3 : 1}
          spellCheck={false}
          placeholder={fallback ?? exampleOf(field)}
          onKeyDown={onKeyDown}
        />
      )}
      <p id={`${id}-about`} className={problems ? 'misfit' : 'hint'}>
        {problems || field.description}
      </p>
    </div>
  );
}

function typeOf(field: Field): string {
  if (takesLines(field)) return `list of ${field.of?.type}, one to a line`;
  if (field.type === 'any') return 'text, or an object or list as JSON';
  return takesJson(field) ? `${field.type}, as JSON` : field.type;
}

function exampleOf(field: Field): string | undefined {
  return takesJson(field) && !takesLines(field) ? JSON.stringify(skeleton(field)) : EXAMPLES[field.type];
}

function skeleton({ type, fields = {}, of }: Field): Json {
  if (type === 'list') return of ? [skeleton(of)] : [];
  if (type !== 'object') return type;
  return mapValues(fields, skeleton);
}
