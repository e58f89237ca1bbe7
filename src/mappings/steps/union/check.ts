import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { UNKNOWN } from '#model/column-types.ts';
import type { StepLink, StepTraits } from '#model/mapping-steps.ts';
import { oneOrMore } from '../../check/keys.ts';
import { RowShape } from '../../check/shape.ts';
import { allOf, type CompiledStep, defineMappingStep } from '../../check/step-kind.ts';

const stepNames = oneOrMore(z.string());

export interface UnionPlan extends StepTraits {
  /** All the steps whose rows it gives, in order. */
  readonly inputs: readonly StepLink[];
}

/** `union`: the rows of several steps, one after another. Fields are matched by name. */
export const union = defineMappingStep({
  schema: z.strictObject({
    union: z
      .union([stepNames, z.strictObject({ with: stepNames })])
      .describe("Several earlier steps, whose rows it gives; or one, whose rows follow this step's own."),
  }),
  takesRows: (written) => 'from' in written || !Array.isArray(written.union) || written.union.length === 1,
  compile({ union }, { site, shape, from, mapping }): CompiledStep<UnionPlan> | undefined {
    const [names, here] = Array.isArray(union) ? [union, site.at('union')] : [union.with, site.at('union', 'with')];
    const links = allOf(names.map((name, index) => mapping.link(name, here.at(index))));
    if (!links) return undefined;
    const isOwn = ({ step, group }: StepLink): boolean => step === from?.step && group === from.group;
    const ownListed = links.some(isOwn);
    if (ownListed && links.length === 1)
      return here.report('no-rows', {
        because: `it has those of ${names[0]} already. List both steps: union: [A, B].`,
      });
    const shapes = [shape, ...links.map((link) => link.shape)];
    const fields = shapes
      .flatMap(({ fields }) => fields)
      .map(({ name, type }) => {
        const agreed = shapes.every((each) => isDeepStrictEqual(each.typeOf(name) ?? type, type));
        return { name, type: agreed ? type : UNKNOWN };
      });
    const others = links.map(({ shape: _shape, ...link }) => link);
    return {
      plan: { with: others, inputs: from && !ownListed ? [from, ...others] : others, lineage: [] },
      shape: RowShape.NONE.with(...fields).opened(shapes.some(({ open }) => open)),
    };
  },
});
