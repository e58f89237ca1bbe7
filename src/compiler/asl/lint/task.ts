import { type Mode, RESOURCES, type Task } from '#model/asl.ts';
import { isObject } from '#model/json.ts';
import { expressionIn, stringsIn } from './syntax.ts';

interface Integration {
  readonly required: string;
  readonly optional: RegExp;
  readonly standardOnly: boolean;
}

const LAMBDA = { required: 'FunctionName', optional: /^(Payload|Qualifier|InvocationType|ClientContext|LogType)$/ };

const INTEGRATIONS = new Map<string, Integration>([
  [RESOURCES.invoke, { ...LAMBDA, standardOnly: false }],
  [RESOURCES.invokeAndWait, { ...LAMBDA, standardOnly: true }],
  [
    RESOURCES.job,
    {
      required: 'ProjectName',
      optional: /^([A-Z]\w+Override|SourceVersion|IdempotencyToken|DebugSessionEnabled)$/,
      standardOnly: true,
    },
  ],
]);

const FUNCTION_ARN = /^arn:aws[\w-]*:lambda:[\w-]+:\d{12}:function:[\w.:$-]+$/;

export function lintTask(task: Task, mode: Mode): string[] {
  const { TimeoutSeconds: timeout, HeartbeatSeconds: heartbeat } = task;
  const errors = FUNCTION_ARN.test(task.Resource) ? [] : lintIntegration(task, mode);
  if (typeof timeout === 'number' && typeof heartbeat === 'number' && heartbeat >= timeout) {
    errors.push('HeartbeatSeconds must be less than TimeoutSeconds');
  }
  return errors;
}

function lintIntegration({ Resource: resource, Arguments: given }: Task, mode: Mode): string[] {
  const integration = INTEGRATIONS.get(resource);
  if (!integration) return [`Resource ${resource} is not a known integration`];
  const errors: string[] = [];
  if (integration.standardOnly && mode === 'EXPRESS') errors.push(`an Express machine cannot use ${resource}`);
  if (resource === RESOURCES.invokeAndWait && !stringsIn(given, '').some(([text]) => text.includes('Task.Token'))) {
    errors.push('it waits for a task token that its Arguments do not pass on');
  }
  if (expressionIn(given) !== undefined) return errors;
  const keys = isObject(given) ? Object.keys(given) : [];
  if (!keys.includes(integration.required)) errors.push(`Arguments lacks ${integration.required}`);
  const unknown = keys.filter((key) => key !== integration.required && !integration.optional.test(key));
  return [...errors, ...unknown.map((key) => `${resource} takes no argument ${key}`)];
}
