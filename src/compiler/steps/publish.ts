import { z } from 'zod';
import { literal } from '#xquery/check/expression.ts';
import { compileArguments } from '../process/arguments.ts';
import { effectOf } from '../process/effect.ts';
import { control } from '../process/invoke.ts';
import { topic } from '../process/triggers.ts';
import { defineStep, given } from './step.ts';

/** `publish`: hands a message to every process that subscribes to a topic. */
export const publish = defineStep({
  schema: z.object({
    publish: topic.describe('Publishes a message to this topic.'),
    with: given.describe("The message, which is each subscriber's input."),
  }),
  label: (keys) => `Publish ${keys.publish}`,
  isSingleState: true,
  lower({ keys, site }, context) {
    const message = compileArguments(keys.with, undefined, keys.publish, site, context);
    context.machine.published.push({ topic: keys.publish, fields: Object.keys(keys.with), type: message.type, site });
    control(context, 'publish', {
      payload: { topic: literal(keys.publish), with: message, effect: effectOf(context, { notifies: true }) },
      repeatable: true,
    });
  },
});
