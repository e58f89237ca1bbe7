import type { StepKind } from '#model/mapping-steps.ts';
import type { MappingStep } from '../check/step-kind.ts';
import { aggregate } from './aggregate/check.ts';
import { derive } from './derive/check.ts';
import { distinct } from './distinct/check.ts';
import { filter } from './filter/check.ts';
import { java } from './java/check.ts';
import { join } from './join/check.ts';
import { lookup } from './lookup/check.ts';
import { mask } from './mask/check.ts';
import { normalize } from './normalize/check.ts';
import { procedure } from './procedure/check.ts';
import { rank } from './rank/check.ts';
import { read } from './read/check.ts';
import { rename } from './rename/check.ts';
import { route } from './route/check.ts';
import { script } from './script/check.ts';
import { sequence } from './sequence/check.ts';
import { sort } from './sort/check.ts';
import { todo } from './todo/check.ts';
import { union } from './union/check.ts';
import { write } from './write/check.ts';

export const MAPPING_STEPS: { readonly [Kind in StepKind]: MappingStep<Kind> } = {
  read,
  derive,
  filter,
  route,
  lookup,
  join,
  aggregate,
  sort,
  distinct,
  union,
  rank,
  normalize,
  sequence,
  procedure,
  java,
  script,
  mask,
  rename,
  write,
  todo,
};
