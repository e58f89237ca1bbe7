import { z } from 'zod';
import { type MachineDefinition, RESOURCES } from '#model/asl.ts';
import { expressionIn } from './syntax.ts';

const LONGEST_SECONDS = 99_999_999;

const AWS_ERROR =
  /^States\.(ALL|BranchFailed|DataLimitExceeded|ExceedToleratedFailureThreshold|HeartbeatTimeout|Http\..+|IntrinsicFailure|ItemReaderFailed|NoChoiceMatched|ParameterPathFailure|Permissions|QueryEvaluationError|ResultPathMatchFailure|ResultWriterFailed|Runtime|TaskFailed|Timeout)$/;

/** A fixed value, or an expression in its place. */
function computable(fixed: z.ZodType, expected: string): z.ZodType {
  const fits = (value: unknown): boolean => expressionIn(value) !== undefined || fixed.safeParse(value).success;
  return z.custom(fits, `expected ${expected}, or an expression`);
}

function whole(min: number, max: number): z.ZodOptional {
  return computable(z.int().min(min).max(max), `a whole number from ${min} to ${max}`).optional();
}

const anything = z.unknown().optional();
const text = z.string().optional();
const common = { Comment: text, QueryLanguage: z.literal('JSONata').optional() };
const results = { Assign: z.record(z.string(), z.unknown()).optional(), Output: anything };
const onward = { ...common, ...results, Next: text, End: z.literal(true).optional() };

const errorEquals = z
  .array(z.string().refine((name) => !name.startsWith('States.') || AWS_ERROR.test(name), 'AWS has no such error'))
  .min(1);

const retrier = z.strictObject({
  Comment: text,
  ErrorEquals: errorEquals,
  MaxAttempts: z.int().min(0).max(LONGEST_SECONDS).optional(),
  IntervalSeconds: z.int().min(1).max(LONGEST_SECONDS).optional(),
  BackoffRate: z.number().min(1).optional(),
  MaxDelaySeconds: z.int().min(1).max(31_622_400).optional(),
  JitterStrategy: z.enum(['FULL', 'NONE']).optional(),
});

const catcher = z.strictObject({ Comment: text, ...results, ErrorEquals: errorEquals, Next: z.string() });
const guarded = { ...onward, Retry: z.array(retrier).optional(), Catch: z.array(catcher).optional() };
const rule = z.strictObject({
  Comment: text,
  ...results,
  Condition: computable(z.boolean(), 'true or false'),
  Next: z.string(),
});

const flow = {
  Comment: text,
  StartAt: z.string(),
  States: z.record(
    z.string(),
    z.lazy((): z.ZodType => state),
  ),
};

const state = z.discriminatedUnion('Type', [
  z.strictObject({ Type: z.literal('Pass'), ...onward }),
  z.strictObject({ Type: z.literal('Succeed'), ...common, Output: anything }),
  z.strictObject({ Type: z.literal('Fail'), ...common, Error: text, Cause: text }),
  z.strictObject({ Type: z.literal('Choice'), ...common, ...results, Choices: z.array(rule).min(1), Default: text }),
  z.strictObject({
    Type: z.literal('Wait'),
    ...onward,
    Seconds: whole(0, LONGEST_SECONDS),
    Timestamp: computable(z.iso.datetime({ offset: true }), 'an RFC 3339 time').optional(),
  }),
  z.strictObject({
    Type: z.literal('Task'),
    ...guarded,
    Resource: z.string(),
    Arguments: anything,
    TimeoutSeconds: whole(1, LONGEST_SECONDS),
    HeartbeatSeconds: whole(1, LONGEST_SECONDS),
  }),
  z.strictObject({
    Type: z.literal('Parallel'),
    ...guarded,
    Arguments: anything,
    Branches: z.array(z.strictObject(flow)).min(1),
  }),
  z.strictObject({
    Type: z.literal('Map'),
    ...guarded,
    Label: z
      .string()
      .regex(
        /^[^\s\p{Cc}?*<>{}[\]:;,\\|^~$#%&`"]{1,40}$/u,
        'expected up to 40 characters, with no space or punctuation',
      )
      .optional(),
    Items: computable(z.union([z.array(z.unknown()), z.looseObject({})]), 'an array').optional(),
    ItemReader: z
      .strictObject({
        Resource: z.literal(RESOURCES.readItems),
        ReaderConfig: z.strictObject({ InputType: z.literal('JSONL') }),
        Arguments: computable(z.looseObject({ Bucket: z.string(), Key: z.string() }), 'Bucket and Key'),
      })
      .optional(),
    ItemSelector: anything,
    ItemProcessor: z.strictObject({
      ...flow,
      ProcessorConfig: z
        .discriminatedUnion('Mode', [
          z.strictObject({ Mode: z.literal('INLINE') }),
          z.strictObject({ Mode: z.literal('DISTRIBUTED'), ExecutionType: z.enum(['STANDARD', 'EXPRESS']) }),
        ])
        .optional(),
    }),
    ResultWriter: z
      .strictObject({
        Resource: z.literal(RESOURCES.writeResults),
        Arguments: computable(z.looseObject({ Bucket: z.string(), Prefix: text }), 'Bucket and Prefix'),
      })
      .optional(),
    MaxConcurrency: whole(0, Number.MAX_SAFE_INTEGER),
    ToleratedFailureCount: whole(0, Number.MAX_SAFE_INTEGER),
    ToleratedFailurePercentage: computable(z.number().min(0).max(100), 'a number from 0 to 100').optional(),
  }),
]);

const machine = z.strictObject({
  ...common,
  ...flow,
  Version: z.literal('1.0').optional(),
  TimeoutSeconds: z.int().min(1).max(LONGEST_SECONDS).optional(),
});

/** The fields that are missing, unknown or of the wrong type. What model/asl.ts leaves out counts as unknown. */
export function lintShape(definition: MachineDefinition): string[] {
  const issues = machine.safeParse(definition).error?.issues ?? [];
  return issues.map(({ path, message }) => `${path.join('/') || 'The definition'}: ${message}.`);
}
