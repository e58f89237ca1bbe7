import type { ReactNode } from 'react';
import { isObject, type Json } from '#model/json.ts';
import type { ControlProps } from './form.tsx';
import { blank, type FormSchema, fieldLongForm, variantName, variantOf } from './schema.ts';

export function VariantPicker({ slot, shape }: ControlProps): ReactNode {
  const variants = fieldLongForm(shape) ? [] : shape.variants();
  if (variants.length < 2) return undefined;
  const names = variants.map((each) => variantName(each, variants));
  const current = variantOf(variants, slot.value);
  const isUnset = slot.value === undefined && variants[current]?.type !== 'text';
  const isMain = variants.every(({ type }) => type !== 'text');
  return (
    <select
      className={isMain ? 'variant main' : 'variant'}
      aria-label={`${slot.label}: form`}
      value={isUnset ? '' : current}
      onChange={({ target }) => {
        const variant = variants[Number(target.value || -1)];
        return variant ? slot.write(converted(slot.value, variant)) : slot.clear?.();
      }}
    >
      {(isUnset || (isMain && slot.clear)) && <option value="">not set</option>}
      {names.map((name, index) => (
        <option key={name} value={index}>
          {name === 'text' ? 'value' : name}
        </option>
      ))}
    </select>
  );
}

/** Converts a value to another variant, preserving as much as fits. */
function converted(value: Json | undefined, to: FormSchema): Json {
  const made = blank(to);
  const [text] = (isObject(value) ? [value.formula] : [value].flat()).filter(
    (each) => typeof each === 'string' && each,
  );
  if (to.type === 'list') return text ? [text] : made;
  if (to.type === 'text' && !to.choices) return text ?? made;
  if (!isObject(made)) return made;
  const kept = Object.entries(isObject(value) ? value : { formula: text ?? '' }).filter(([key]) => {
    const property = to.properties().get(key);
    return property && property.type !== 'fixed';
  });
  return { ...made, ...Object.fromEntries(kept) };
}
