import type { ReactNode } from 'react';
import { isObject, type Json } from '#model/json.ts';
import { listAt } from '../../graph/graph.ts';
import { counted } from '../ui/words.ts';
import { FieldControl } from './field.tsx';
import { ListControl } from './list.tsx';
import { OwnKeys } from './own-keys.tsx';
import { Properties } from './properties.tsx';
import { ChoiceControl, TextControl } from './scalars.tsx';
import { blank, longField, type Shape, variantName, variantOf } from './schema.ts';
import type { Slot } from './slot.ts';

export interface ControlProps {
  readonly slot: Slot;
  readonly shape: Shape;
}

/** The control that a shape calls for. Of a union it is that of the value's variant, which `VariantPicker` changes. */
export function Control({ slot, shape }: ControlProps): ReactNode {
  const { value } = slot;
  const long = longField(shape);
  if (long) return <FieldControl slot={slot} shape={long} />;
  const isNested = typeof value === 'object' && value !== null;
  if (shape.type === 'union' || (shape.type === 'any' && isNested)) {
    const variants = shape.variants();
    const variant = variants[variantOf(variants, value)];
    const isChosen = value !== undefined || variant?.type === 'text' || !slot.clear;
    // A variant that is emptied stays the variant.
    return (
      variant &&
      isChosen && <Control slot={variant.type === 'text' ? slot : { ...slot, clear: undefined }} shape={variant} />
    );
  }
  if (shape.type === 'fixed') return undefined;
  if (shape.type === 'steps') return <p className="hint">{counted(listAt(value).length, 'step')}, in the diagram.</p>;
  if (shape.type === 'list') return <ListControl slot={slot} shape={shape} />;
  if (shape.type === 'map') {
    const isRecord = shape.item() !== undefined;
    return isRecord ? <OwnKeys slot={slot} shape={shape} /> : <Properties slot={slot} shape={shape} nested />;
  }
  if (isNested) return <p className="hint">This is not a single value. Remove it, or mend it in the YAML.</p>;
  return shape.choices || shape.type === 'boolean' ? (
    <ChoiceControl slot={slot} shape={shape} />
  ) : (
    <TextControl slot={slot} shape={shape} />
  );
}

export function VariantPicker({ slot, shape }: ControlProps): ReactNode {
  const variants = longField(shape) ? [] : shape.variants();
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

/** As much of the value as another variant can hold. */
function converted(value: Json | undefined, to: Shape): Json {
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
