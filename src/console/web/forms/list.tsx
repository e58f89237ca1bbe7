import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { listAt } from '../../graph/graph.ts';
import { Button } from '../ui/button.tsx';
import { humanise } from '../ui/format.ts';
import type { ControlProps } from './form.tsx';
import { childSlot, ProblemsAt, useFocusNext, useForm } from './form.tsx';
import { RowTools } from './row-tools.tsx';
import { blank, variantName, variantOf } from './schema.ts';

export function ListControl({ slot, shape }: ControlProps): ReactNode {
  const form = useForm();
  const [root, focusNext] = useFocusNext();
  const items = listAt(slot.value);
  const item = shape.item();
  if (!item) return undefined;
  const variants = item.type === 'union' ? item.variants() : [item];
  const nameOf = (variant: number): string => {
    const own = variants.length > 1 && variants[variant];
    return own ? variantName(own, variants) : '';
  };

  /** After the others of its variant, so that a new `when` comes before `otherwise`. */
  const add = (variant: number): void => {
    const index = items.findLastIndex((each) => variantOf(variants, each) <= variant) + 1;
    const value = blank(variants[variant] ?? item);
    if (Array.isArray(slot.value)) form.edit({ op: 'insert', path: [...slot.path, index], value });
    else slot.write([value]);
    focusNext(`:scope > :nth-child(${index + 1})`);
  };

  return (
    <div className="rows" ref={root}>
      {[...items.keys()].map((index) => {
        const label = `${slot.label} ${index + 1}`;
        const child = childSlot(form, slot, index, { label });
        const tools = <RowTools holder={slot} keys={[...items.keys()]} index={index} name={label} />;
        const isCard = typeof child.value === 'object' && child.value !== null;
        const variant = nameOf(variantOf(variants, child.value));
        return (
          <div key={`${index}/${items.length}`} className={isCard ? 'entry' : undefined}>
            <div className="entry-head">
              <div className="grow">
                {isCard ? (
                  <span className="entry-title">{variant ? `${index + 1} · ${humanise(variant)}` : label}</span>
                ) : (
                  <form.Control slot={child} shape={item} />
                )}
              </div>
              {tools}
            </div>
            {isCard && <form.Control slot={child} shape={item} />}
            <ProblemsAt path={child.path} />
          </div>
        );
      })}
      <div className="chips">
        {[...variants.keys()].map((variant) => (
          <Button
            key={variant}
            look="quiet"
            icon={Plus}
            aria-label={`Add ${nameOf(variant) || `to ${slot.label}`}`}
            onClick={() => add(variant)}
          >
            {humanise(nameOf(variant) || 'add')}
          </Button>
        ))}
      </div>
    </div>
  );
}
