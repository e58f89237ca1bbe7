import type { ReactNode } from 'react';
import { listAt } from '../../graph/graph.ts';
import { formatCount } from '../ui/format.ts';
import { FieldControl } from './field.tsx';
import type { ControlProps } from './form.tsx';
import { ListControl } from './list.tsx';
import { Properties } from './properties.tsx';
import { RecordControl } from './record.tsx';
import { ChoiceControl, TextControl } from './scalars.tsx';
import { fieldLongForm, variantOf } from './schema.ts';

/** The control for a schema. For a union it is that of the value's variant, which `VariantPicker` changes. */
export function Control({ slot, shape }: ControlProps): ReactNode {
  const { value } = slot;
  const long = fieldLongForm(shape);
  if (long) return <FieldControl slot={slot} shape={long} />;
  const isNested = typeof value === 'object' && value !== null;
  if (shape.type === 'union' || (shape.type === 'any' && isNested)) {
    const variants = shape.variants();
    const variant = variants[variantOf(variants, value)];
    const isChosen = value !== undefined || variant?.type === 'text' || !slot.clear;
    // Emptying a value does not change its variant.
    return (
      variant &&
      isChosen && <Control slot={variant.type === 'text' ? slot : { ...slot, clear: undefined }} shape={variant} />
    );
  }
  if (shape.type === 'fixed') return undefined;
  if (shape.type === 'steps')
    return <p className="hint">{formatCount(listAt(value).length, 'step')}, in the diagram.</p>;
  if (shape.type === 'list') return <ListControl slot={slot} shape={shape} />;
  if (shape.type === 'map') {
    const isRecord = shape.item() !== undefined;
    return isRecord ? <RecordControl slot={slot} shape={shape} /> : <Properties slot={slot} shape={shape} nested />;
  }
  if (isNested) return <p className="hint">This is not a single value. Remove it, or fix it in the YAML.</p>;
  return shape.choices || shape.type === 'boolean' ? (
    <ChoiceControl slot={slot} shape={shape} />
  ) : (
    <TextControl slot={slot} shape={shape} />
  );
}
